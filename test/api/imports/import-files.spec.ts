// The files that the command is pointed at: folders, compressed files, and files of many runs.

import { symlinkSync } from 'node:fs';
import { basename, join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { beforeAll, describe, expect, test } from '@jest/globals';
import { Database } from '#sqlite';
import { Deployment } from '../../support/deployment.js';
import { folderWith, zstd } from '../../support/logs/log-folders.js';
import { claude, jsonLines, pi } from '../../support/log-lines.js';
import { assistant, text, toolUse, user } from '../../support/messages.js';

let api, cli;
beforeAll(async () => {
  const server = await new Deployment().serve();
  [api, cli] = [server.api, new Deployment({ URL: server.url })];
});

const logSaying = (words) => jsonLines([pi.header({ version: 3 }), pi.user(words, null)]);

async function importing(path, ...more) {
  const { code, stdout, stderr } = await cli.run(['import', path, '--json', ...more]);
  return { code, stderr, ...(stdout && JSON.parse(stdout)) };
}

const reasonsIn = (skipped) =>
  Object.fromEntries(skipped.map(({ file, detail }) => [basename(file), detail]));

describe('a folder', () => {
  test('has its compressed and renamed logs imported', async () => {
    const folder = folderWith({
      'plain.jsonl': logSaying('plain'),
      'packed.jsonl.zst': zstd(logSaying('packed')),
      'old/zipped.jsonl.gz': gzipSync(logSaying('old/zipped')),
      'plain.jsonl.reset.2026-06-01T04-00-00.000Z': logSaying(
        'plain.reset.2026-06-01T04-00-00.000Z',
      ),
      'renamed.txt': logSaying('renamed'),
      'notes.md': '# Notes\n',
      'settings.toml': '[section]\n',
    });
    const { code, items, skipped } = await importing(folder);
    expect({ code, imported: items.length, skipped }).toEqual({
      code: 0,
      imported: 5,
      skipped: [],
    });
    for (const { session } of items) expect(await api.session(session).said()).toEqual([session]);
  });

  test('has a file that is no transcript named, but not sent to the server', async () => {
    const folder = folderWith({ 'sent.jsonl': logSaying('a'), credentials: '{"key":"secret"}' });
    const imports = () => api.metric('command_duration_seconds_count{command="ImportTranscript"');
    const before = await imports();
    const { code, skipped } = await importing(folder);
    expect({ code, sent: (await imports()) - before }).toEqual({ code: 0, sent: 1 });
    expect(Object.keys(reasonsIn(skipped))).toEqual(['credentials']);
  });

  test('adds nothing for a log that has been compressed since', async () => {
    await importing(folderWith({ 'later.jsonl': logSaying('a') }));
    const { items } = await importing(folderWith({ 'later.jsonl.zst': zstd(logSaying('a')) }));
    expect(items).toMatchObject([{ session: 'later', report: { added: 0 } }]);
  });

  test('has every other file that could be a transcript named, with the cause', async () => {
    const folder = folderWith({
      'good.jsonl': logSaying('a'),
      'cut.jsonl.zst': zstd(logSaying('a')).subarray(0, 40),
      'cut.jsonl.gz': gzipSync(logSaying('a')).subarray(0, 40),
      'export.zip': 'PK\x03\x04',
      'backup.tar.gz': gzipSync(`${'\0'.repeat(257)}ustar`),
      'history.md': '# aider chat started at 2026-01-01 10:00:00\n',
      'broken.db': 'SQLite format 3\0 and no more',
    });
    symlinkSync(join(folder, 'absent'), join(folder, 'link.jsonl'));
    const database = await Database.open(join(folder, 'other.db'), { synchronous: 'NORMAL' });
    database.exec('CREATE TABLE settings (name)');
    database.close();

    const { code, items, skipped } = await importing(folder);
    expect({ code, imported: items.length }).toEqual({ code: 2, imported: 1 });
    expect(reasonsIn(skipped)).toEqual({
      'cut.jsonl.zst': expect.stringContaining('unexpected EOF'),
      'cut.jsonl.gz': expect.stringContaining('unexpected end of file'),
      'export.zip': expect.stringContaining('zip archive'),
      'backup.tar.gz': expect.stringContaining('tar archive'),
      'history.md': expect.stringContaining('Aider'),
      'broken.db': expect.stringContaining('not a database'),
      'link.jsonl': expect.stringContaining('no such file'),
      'other.db': expect.stringContaining('not one that holds transcripts'),
    });
  });
});

describe('a file of runs', () => {
  const RUNS = ['0', '1'].map((run) => ({
    messages: [user(`q${run} ]},"`), assistant(`a${run}`)],
  }));
  const contentsOf = ({ messages }) => messages.map(({ content }) => content);

  test.each([
    ['a request on each line', jsonLines(RUNS)],
    [
      'a byte-order mark, CRLF and blank lines',
      `\ufeff${jsonLines(RUNS).replaceAll('\n', '\r\n\r\n')}`,
    ],
    ['a list of messages on each line', jsonLines(RUNS.map(({ messages }) => messages))],
    ['an array', JSON.stringify(RUNS)],
    ['an indented array', JSON.stringify(RUNS, null, 2)],
    [
      'an array with a run on each line',
      `[\n${RUNS.map((run) => JSON.stringify(run)).join(',\n')}\n]`,
    ],
  ])('with %s gives the run that is chosen', async (_, file) => {
    const session = api.session();
    expect((await session.refusal('POST', 'import', file)).detail).toContain('holds 2 runs');
    await session.post('import?run=1', file);
    expect(await session.contents()).toEqual(contentsOf(RUNS[1]));
  });

  test.each([
    ['is cut off', JSON.stringify(RUNS).slice(0, -9), 'ends too early'],
    ['ends in a comma', `[${JSON.stringify(RUNS[0])}, ]`, 'after a comma'],
    ['has a comment before it', `// runs\n${jsonLines(RUNS)}`, 'line 1 is no object'],
    ['has another after it', `${JSON.stringify(RUNS)} []`, 'goes on after'],
  ])('is refused as a list that %s', async (_, file, cause) => {
    expect((await api.session().refusal('POST', 'import?run=0', file)).detail).toContain(cause);
  });

  test('becomes a session for each, and a damaged run does not stop the others', async () => {
    const lines = ['{"mess', ...RUNS];
    const file = join(folderWith({ 'runs.jsonl': jsonLines(lines) }), 'runs.jsonl');
    const { code, items, skipped } = await importing(file);
    expect({ code, skipped }).toMatchObject({ code: 2, skipped: [{ run: 0 }] });
    expect(items.map(({ session }) => session)).toEqual(['runs:1', 'runs:2']);
    expect(await api.session('runs:2').contents()).toEqual(contentsOf(RUNS[1]));
    expect(await importing(file, '--run', '2')).toMatchObject({
      session: 'runs:2',
      report: { added: 0 },
    });
    expect((await importing(file, '-s', 'eval')).items[0].session).toBe('eval:1');
  });
});

describe("an API's messages beside fields that a tool has too", () => {
  const messages = [user('q'), assistant('a')];
  const withFields = (fields) => messages.map((message) => ({ ...message, ...fields }));

  test.each(
    [
      { history: messages, conversation: [user('other')] },
      { sessionId: 's', projectHash: 'p', messages },
      { info: { id: 'ses_1' }, messages },
      [withFields({ sessionID: 's', time: 1 })],
      [withFields({ step_index: 1, source: 's', type: 'message', status: 'done' })],
    ]
      .flat()
      .map((file) => [file]),
  )('are read as they are (%#)', async (file) => {
    const session = api.session();
    expect((await session.post('import', file)).format).toBe('openai-chat');
    expect(await session.contents()).toEqual(['q', 'a']);
  });

  test('are no runs because one line before them holds a list', async () => {
    const session = api.session();
    await session.post('import', jsonLines([{ messages: [user('other')] }, ...messages]));
    expect(await session.contents()).toEqual(['q', 'a']);
  });
});

test("a list that only starts as Gemini CLI's does does not lose its replies in silence", async () => {
  const file = ['user', 'assistant'].map((type) => ({
    id: type,
    timestamp: 't',
    type,
    content: 'Hi',
  }));
  const { report } = await api.session().post('import', file);
  expect(report.warnings).toEqual([expect.stringContaining('unknown type "assistant"')]);
});

test.each([
  ['a request', (messages) => ({ system: 'Work.', messages })],
  ['JSON Lines', jsonLines],
])("Cline's results are paired with their calls in %s too", async (_, fileOf) => {
  const result = [
    "[bash for 'ls'] Result:\nDone.",
    '<environment_details>\n</environment_details>',
  ];
  const messages = [user([text('<task>\nList\n</task>')]), toolUse('a'), user(result.map(text))];
  const session = api.session();
  expect((await session.post('import', fileOf(messages))).format).toBe('cline');
  expect((await session.said()).join()).not.toContain('may never have been run');
});

test("an edit of pi's that cannot be read is a warning", async () => {
  const edit = pi.line('context_edit', 'x', 'a', { targetId: 'a', replacement: { content: 5 } });
  const { report } = await api.session().post('import', jsonLines([pi.user('a', null), edit]));
  expect(report.warnings).toEqual([expect.stringContaining('context edit')]);
});

describe('a log without a message that can be read', () => {
  test.each([
    ['messages of another shape', [pi.header(), pi.line('message', 'a', null, { message: 'Hi' })]],
    ["an API's messages", [pi.header(), pi.line('label', 'l', null), user('Hi')]],
    ["another tool's lines", [pi.header(), pi.line('label', 'l', null), claude.user('a', null)]],
  ])('is refused if it has %s', async (_, lines) => {
    const { detail } = await api.session().refusal('POST', 'import', jsonLines(lines));
    expect(detail).toContain('none of its messages can be read');
  });

  test('is imported with a warning if it has only bookkeeping', async () => {
    const file = join(folderWith({ 'new.jsonl': jsonLines([pi.header()]) }), 'new.jsonl');
    expect(await cli.run(['import', file])).toMatchObject({
      code: 0,
      stderr: expect.stringContaining('warning: new: The file has no messages'),
    });
  });
});

test("another format's message among a log's lines is reported, not counted as bookkeeping", async () => {
  const lines = [
    pi.header(),
    pi.user('a', null),
    claude.user('b', null),
    { type: 'message', ...user('c') },
  ];
  const { report } = await api.session().post('import', jsonLines(lines));
  expect(report.notes.map(({ line, kind }) => `${line} ${kind}`)).toEqual([
    '3 unreadable',
    '4 unreadable',
  ]);
  expect(report.bookkeeping).toEqual({ session: 1 });
});
