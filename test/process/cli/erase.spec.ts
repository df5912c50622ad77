import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, beforeEach, expect, test } from '@jest/globals';
import { COMMAND, Deployment } from '../../support/deployment.js';
import { scratchFolder } from '../../support/folders.js';
import { assistant, user } from '../../support/messages.js';
import { startProcess } from '../../support/servers/processes.js';
import { SECRET as AUTH_SECRET, token } from '../../support/tokens.js';
import { until } from '../../support/waiting.js';

const SECRET = 'sk-live-0123456789';

let url, api, session, cli;
beforeAll(async () => ({ url, api } = await new Deployment().serve()));
beforeEach(async () => {
  session = api.session();
  await session.append([user(`Use ${SECRET} now`), assistant('Done.')]);
  cli = new Deployment({ URL: url, SESSION: session.key });
});

const firstMessage = async (of = session) => (await of.get('context')).messages[0].content;

test('it shows where the text is, erases it, and names the copies that it cannot reach', async () => {
  const input = Buffer.from(`\ufeff${SECRET}\r\n`, 'utf16le');
  const output = await cli.succeed('erase --yes --reason pasted', { input });
  expect(output).toMatch(/1 stored text to change[^]*message +e1 +main[^]*removed the old bytes/);
  expect(output).toContain('Copies that Anabranch cannot reach');
  expect(output).not.toContain(SECRET);
  expect(await firstMessage()).toBe('Use [erased] now');
  expect(await cli.succeed('log')).toMatch(/BodiesErased.*a text, 1 stored text, in e1/);
  expect(await cli.succeed('erase', { input: SECRET })).toContain('was not found');
});

test('--entry erases whole messages, and --json prints the job', async () => {
  const job = JSON.parse(await cli.succeed('erase --entry e1 --entry e2 --yes --json'));
  expect(job).toMatchObject({ kind: 'erase', status: 'done', erasure: { entries: ['e1', 'e2'] } });
  expect(await firstMessage()).toBe('[erased]');
});

test.each([
  ['with --dry-run', ['--dry-run', '--yes'], `\ufeff${SECRET}\n`, 0, /message +e1/],
  ['without a terminal or --yes', [], SECRET, 2, /no terminal to ask on. Add --yes/],
  ['if the text is an argument', ['--yes', `--text=${SECRET}`], SECRET, 2, /on standard input/],
  ['if standard input is blank', ['--yes'], '\n', 2, /on standard input/],
])('nothing is erased %s', async (_, options, input, code, says) => {
  const result = await cli.run(['erase', ...options], { input });
  expect(result.code).toBe(code);
  expect(result.stdout + result.stderr).toMatch(says);
  expect(result.stdout + result.stderr).not.toContain(SECRET);
  expect(await firstMessage()).toContain(SECRET);
});

test('--all erases in every session that the token covers, and in no other', async () => {
  const server = await new Deployment({ AUTH_SECRET }).serve();
  const sessions = ['team/a', 'team/b', 'other'].map((key) => server.api.session(key));
  const admin = server.api.with(await token());
  for (const { key } of sessions) await admin.session(key).append([user(`x${SECRET}y`)]);
  await admin.session('team/c').append([user('Nothing')]);
  const command = new Deployment({ URL: server.url });
  const run = async (scope) =>
    command.run(['erase', '--all', '--yes', '--json'], {
      input: SECRET,
      settings: { TOKEN: await token({ scope, session: 'team/*' }) },
    });

  const refused = await run('read write');
  expect(refused.code).toBe(6);
  expect(JSON.parse(refused.stdout).items.map(({ error }) => error.code)).toEqual(
    Array(3).fill('forbidden'),
  );
  expect(JSON.parse((await run('read admin')).stdout)).toMatchObject({
    searched: 3,
    items: ['team/a', 'team/b'].map((key) => ({ session: key, job: { status: 'done' } })),
  });
  const texts = await Promise.all(sessions.map(({ key }) => firstMessage(admin.session(key))));
  expect(texts).toEqual(['x[erased]y', 'x[erased]y', `x${SECRET}y`]);
});

/** Runs the command on a terminal, which `script` from util-linux provides, and types an answer to each question. */
async function onTerminal(rest, answers) {
  const env = { PATH: process.env.PATH, ANABRANCH_URL: url, ANABRANCH_SESSION: session.key };
  const command = `"${process.execPath}" "${COMMAND}" erase ${rest}`;
  const { child, ended, output } = startProcess('script', ['-qec', command, '/dev/null'], { env });
  for (const [question, answer] of answers) {
    await until(`it asks ${question}`, () => output.stdout.includes(question));
    child.stdin.write(answer);
  }
  return { code: await ended, shown: output.stdout };
}

const onLinux = process.platform === 'linux' ? test : test.skip;

onLinux.each([
  ['y', 0, 'Use [erased] now'],
  ['n', 1, `Use ${SECRET} now`],
])('it asks on the terminal although standard input is a file: %s', async (answer, code, left) => {
  const file = join(scratchFolder(), 'secret.txt');
  writeFileSync(file, `${SECRET}\n`);
  expect(await onTerminal(`< "${file}"`, [['[y/N]', `${answer}\r`]])).toMatchObject({ code });
  expect(await firstMessage()).toBe(left);
});

onLinux('a text of several lines that is pasted at a terminal is not shown', async () => {
  await session.append([user('first-line\nsecond-line')]);
  const { code, shown } = await onTerminal('', [
    ['Text to erase', 'first-line\rsecond-linx\x7fe\r'],
    ['[y/N]', 'y\r'],
  ]);
  expect(code).toBe(0);
  expect(shown).not.toMatch(/(first|second)-lin/);
  expect((await session.get('context')).messages[2]).toEqual(user('[erased]'));
});
