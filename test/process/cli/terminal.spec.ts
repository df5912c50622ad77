// What commands write to a real terminal, which `script` from util-linux provides.

import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, expect, test } from '@jest/globals';
import { COMMAND, Deployment } from '../../support/deployment.js';
import { user } from '../../support/messages.js';
import { startProcess } from '../../support/servers/processes.js';

const MARKS = '\u009b2J\u202e';
const ESCAPED = '\\u009b2J\\u202e';
const UNSAFE = /[\u0080-\u009f\u202e]/;

let cli, url;
beforeAll(async () => {
  const server = await new Deployment().serve();
  ({ url } = server);
  cli = new Deployment({ URL: url, SESSION: 'work' });
  const session = server.api.session('work');
  await session.append([user(MARKS)]);
  await session.as(Buffer.from('ada\u202e').toString('latin1')).post('checkpoints/c');
});

async function onTerminal(line) {
  const env = { PATH: process.env.PATH, ANABRANCH_URL: url, ANABRANCH_SESSION: 'work' };
  const command = `"${process.execPath}" "${COMMAND}" ${line}`;
  const { ended, output } = startProcess('script', ['-qec', command, '/dev/null'], { env });
  await ended;
  return output.stdout;
}

const onLinux = process.platform === 'linux' ? test : test.skip;

onLinux.each([
  'log --format jsonl',
  'log --format csv',
  'context --json',
  'export',
  'export --out /dev/stdout',
  'export --format markdown',
  'show MARKS --json',
  'context --MARKS',
])('a terminal gets escapes from the command %j', async (line) => {
  const shown = await onTerminal(line.replace('MARKS', MARKS));
  expect(shown).toContain('\\u202e');
  expect(shown).not.toMatch(UNSAFE);
});

onLinux('JSON on a terminal keeps its value, and text keeps its colours', async () => {
  expect(JSON.parse(await onTerminal('context --json')).messages).toEqual([user(MARKS)]);
  const text = await onTerminal('context');
  expect(text).toContain(ESCAPED);
  expect(text).toContain('\u001b[');
  expect(text).not.toContain('\\u001b');
});

test('a pipe and a file get the exact text of messages', async () => {
  const file = join(cli.folder, 'out.json');
  await cli.succeed(`export --out ${file}`);
  expect(readFileSync(file, 'utf8')).toContain(MARKS);
  expect(await cli.succeed('export')).toContain(MARKS);
  expect(await cli.succeed('context --json')).toContain(MARKS);
});

test.each(['log --format jsonl', 'export --format markdown'])(
  'the output of %j is safe to pipe to a terminal',
  async (line) => {
    const output = await cli.succeed(line);
    expect(output).toContain('\\u202e');
    expect(output).not.toMatch(UNSAFE);
  },
);
