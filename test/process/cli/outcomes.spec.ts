// A command's exit code says what has happened, whatever becomes of its output or of its token.

import { existsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, describe, expect, test } from '@jest/globals';
import { Deployment, words } from '../../support/deployment.js';
import { scratchFolder } from '../../support/folders.js';
import { range, turns, user } from '../../support/messages.js';
import { SECRET, token } from '../../support/tokens.js';
import { until } from '../../support/waiting.js';

describe('with nobody to read its output', () => {
  let api, cli;
  beforeAll(async () => {
    const server = await new Deployment().serve();
    ({ api } = server);
    cli = new Deployment({ URL: server.url });
  });

  function unread(line) {
    return cli.spawn(words(line)).then(({ child, ended }) => {
      child.stdout.destroy();
      child.stderr.destroy();
      return ended;
    });
  }

  test('an import takes every file of its folder', async () => {
    const folder = scratchFolder();
    writeFileSync(join(folder, 'settings.json'), '{}');
    for (const at of range(4)) writeFileSync(join(folder, `${at}.json`), JSON.stringify(turns(2)));
    expect(await unread(`import "${folder}" --session all`)).toBe(0);
    expect(await api.all('/v1/sessions', { prefix: 'all:' })).toHaveLength(4);
  });

  test('a checkpoint is resumed', async () => {
    const session = api.session('resumed');
    await session.append([user('kept')]);
    await session.post('checkpoints/wip');
    await session.append([user('undone')]);
    expect(await unread('resume wip --yes --session resumed')).toBe(0);
    expect(await session.contents()).toEqual(['kept']);
  });

  test.each(['log --follow', 'export', 'replay'])('"%s" ends, and is no failure', async (line) => {
    await api.session('read').append(turns(2));
    expect(await unread(`${line} --session read`)).toBe(0);
  });

  (existsSync('/dev/full') ? test : test.skip).each(['export', 'context'])(
    '"%s" names a full disk as the cause',
    async (line) => {
      await api.session('full').append(turns(2));
      const full = new Deployment(cli.settings);
      full.node = ['sh', '-c', 'exec "$@" >/dev/full', 'sh', process.execPath];
      expect(await full.run([line, '--session', 'full'])).toMatchObject({
        code: 2,
        stderr: 'error: Cannot write standard output: the disk is full.\n',
      });
    },
  );
});

test('an import from standard input names a temporary folder that is missing', async () => {
  const variables = { TMPDIR: join(scratchFolder(), 'missing') };
  expect(
    await new Deployment().run(words('import - --session s'), { input: '[]', variables }),
  ).toMatchObject({ code: 2, stderr: expect.stringMatching(/^error: .*TMPDIR.*missing.*\n$/) });
});

describe('with a token that cannot read', () => {
  let root, cli;
  beforeAll(async () => {
    const { url, api } = await new Deployment({ AUTH_SECRET: SECRET }).serve();
    root = api.with(await token());
    cli = new Deployment({ URL: url, TOKEN: await token({ scope: 'write admin' }) });
  });

  test.each([
    ['session merge side --summarize', 'BranchMerged'],
    ['compact --keep-tokens 0', 'BranchCompacted'],
    ['checkpoint save c --describe', 'CheckpointDescribed'],
    ['close', 'SessionDigested'],
  ])('"%s" is done, and says that it cannot follow its job', async (line, type) => {
    const session = root.session();
    await session.append(turns(4));
    await session.fork('side');
    await session.append(turns(2), { branch: 'side' });
    expect(await cli.run([...words(line), '--session', session.key])).toMatchObject({
      code: 0,
      stderr: expect.stringMatching(/^warning: .*cannot be followed.*"read"/),
    });
    await until('the job has landed', async () => (await session.eventTypes()).includes(type));
  });

  test('an append that sets off a compaction does not look failed', async () => {
    const session = root.session();
    await session.call('PUT', '', { policy: { compactAt: 0.1 } });
    await session.append(turns(4));
    await session.call('PATCH', 'state', { state: { contextWindow: 2000 } });
    expect(await cli.succeed(`append "${'word '.repeat(400)}" -s "${session.key}"`)).toMatch(
      /Job j\d+ will compact the branch/,
    );
  });

  test('a rebuild of the projections does not look failed', async () => {
    await root.session().append(turns(2));
    expect((await cli.run(['projections', 'rebuild'])).code).toBe(0);
  });
});
