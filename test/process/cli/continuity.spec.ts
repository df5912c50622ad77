import { readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from '@jest/globals';
import { Deployment, words } from '../../support/deployment.js';
import { describeOnce, testOnce } from '../../support/jest/once.js';
import { scratchFolder } from '../../support/folders.js';
import { PROVIDERS, startLlmStandIn } from '../../support/llm-stand-in.js';
import { calls, result, turns, user } from '../../support/messages.js';

const input = JSON.stringify([user('Fix it.'), calls('a'), result('a', 'Error: no route')]);

async function commandOnServer() {
  const { url } = await new Deployment().serve();
  return new Deployment({ URL: url, SESSION: 'work' });
}

testOnce(
  'work is noted, found, briefed with warnings about its files, and resumed only when confirmed',
  async () => {
    const cli = await commandOnServer();
    const files = ['same', 'changed', 'gone'].map((name) => join(scratchFolder(), name));
    for (const file of files) writeFileSync(file, 'as it was');
    await cli.succeed('append', { input });
    const notes =
      '--task Export --progress a --progress b --blocker c --decision d --next "Call ops."';
    await cli.succeed(
      `checkpoint save wip ${notes} ${files.map((file) => `--file "${file}"`).join(' ')}`,
    );
    await cli.succeed('append astray');
    writeFileSync(files[1], 'edited');
    rmSync(files[2]);

    expect(await cli.succeed('checkpoint list --all')).toMatch(
      /work +wip .* Export +\[blocked: c\] Call ops\./,
    );
    const shown = await cli.run(words('checkpoint show wip'));
    expect(shown.stdout).toMatch(
      /Task\s+Export\s+## Progress\s+a\s+b[^]*- c[^]*- d[^]*Next action\s+Call ops/,
    );
    expect(shown.stderr).toMatch(
      /^warning: .*changed has changed.*\nwarning: .*gone is missing.*\n$/,
    );

    expect((await cli.run(words('resume wip'))).code).toBe(2);
    expect(JSON.parse(await cli.succeed('resume wip --yes --json'))).toMatchObject({
      before: 'e4',
      head: 'e3',
      fileWarnings: [{ problem: 'changed' }, { problem: 'missing' }],
    });
  },
);

testOnce('a checkpoint is resumed on the branch where it was saved', async () => {
  const cli = await commandOnServer();
  await cli.succeed('append start');
  await cli.succeed('session branch side');
  await cli.succeed('checkpoint save wip --branch side');
  expect(await cli.succeed('resume wip --yes')).toMatch(/Restored side to wip.*\n.*still main/);
});

test('with no server, a command finishes the jobs that it sets off', async () => {
  const cli = new Deployment({ SESSION: '../a:b', COMPACT_AT: 0.8 });
  await cli.succeed('state {"contextWindow":2000}');
  await cli.succeed('append', { input });
  const long = JSON.stringify(turns(20, { tokens: 100 }));
  expect(await cli.succeed('append', { input: long })).toMatch(/autosave\/main[^]*Compacted main/);
  expect(await cli.succeed('compact --keep-tokens 0')).toContain('Error: no route');
  expect(await cli.succeed('checkpoint save wip --describe')).toMatch(/## Task\s+Fix it\./);
  expect(await cli.succeed('close')).toContain('Wrote the digest');

  const folder = join(scratchFolder(), 'memory');
  await cli.succeed(`resume --out "${folder}"`);
  const names = readdirSync(folder);
  expect(names.join()).toMatch(/^a-b-\w{8}\.briefing\.md,a-b-\w{8}\.digest\.md$/);
  for (const name of names) expect(readFileSync(join(folder, name), 'utf8')).toContain('no route');
});

describeOnce.each(PROVIDERS)('with no server, and a stand-in for an %s model', (provider) => {
  test('a command has the model write its summary', async () => {
    const llm = await startLlmStandIn();
    try {
      const cli = new Deployment({ SESSION: 'work', ...llm.settings(provider) });
      await cli.succeed('append', { input });
      const compacted = cli.succeed('compact --keep-tokens 0');
      (await llm.nextCall()).answer('I found no route.');
      expect(await compacted).toContain('I found no route.');
    } finally {
      await llm.close();
    }
  });
});

testOnce('a preview is edited in a file, as an editor saves it, and lands as that', async () => {
  const cli = await commandOnServer();
  await cli.succeed('append start');
  await cli.succeed('session branch side');
  await cli.succeed('append --branch side', { input });
  const preview = JSON.parse(await cli.succeed('session merge side --summarize --preview --json'));
  expect(preview.head).toBe('e1');

  const edited = `In my words.\n${preview.summary}`;
  const file = join(scratchFolder(), 'summary.txt');
  writeFileSync(file, `\ufeff${edited}\n\n`.replaceAll('\n', '\r\n'));
  const landed = await cli.succeed(`session merge side --summary-file "${file}" --archive --json`);
  expect(JSON.parse(landed)).toMatchObject({ summary: edited, summarizer: 'caller' });
  expect((await cli.run(words('append --branch side more'))).code).toBe(4);
});
