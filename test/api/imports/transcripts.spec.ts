import { once } from 'node:events';
import { request } from 'node:http';
import { gzipSync } from 'node:zlib';
import { beforeAll, expect, test } from '@jest/globals';
import { Deployment } from '../../support/deployment.js';
import { claude, item, jsonLines } from '../../support/log-lines.js';
import {
  assistant,
  calls,
  range,
  result,
  toolResult,
  toolUse,
  user,
} from '../../support/messages.js';

const RUN = [user('go'), calls('a'), result('a'), assistant('done')];

let api;
beforeAll(async () => ({ api } = await new Deployment().serve()));

test('a request body comes back as one, with its other fields as the state', async () => {
  const thinking = { type: 'thinking', thinking: 'hm', signature: 'c2ln' };
  const request = {
    model: 'claude',
    max_tokens: 1024,
    toJSON: 1,
    system: 'Be brief.',
    messages: [user('go'), assistant([thinking, { type: 'yet_unknown', x: 1 }])],
  };
  const session = api.session();
  expect(await session.post('import', request)).toMatchObject({ format: 'anthropic' });
  expect((await session.get('context')).state).toEqual({
    model: 'claude',
    system: 'Be brief.',
    settings: { max_tokens: 1024, toJSON: 1 },
  });
  expect(await session.get('export')).toEqual(request);
  expect(await session.get('export', { as: 'messages' })).toEqual(request.messages);
});

test('importing again adds only the rest, however the file was saved', async () => {
  const session = api.session();
  await session.post('import', RUN.slice(0, 2));
  const saved = `\ufeff\r\n${JSON.stringify(RUN, null, 2).replaceAll('\n', '\r\n')}\r\n\r\n`;
  const { report, revision } = await session.post('import', saved);
  expect(report).toMatchObject({ messages: 4, added: 2, forked: false });
  expect(await session.post('import', RUN)).toMatchObject({ revision, report: { added: 0 } });
  expect(await session.get('export')).toEqual(RUN);
});

test('a file that has diverged goes to a new branch, and stays there as it grows', async () => {
  const session = api.session();
  await session.post('import', RUN);
  const other = [RUN[0], assistant('no')];
  expect(await session.post('import', other)).toMatchObject({
    branch: 'import/1',
    report: { added: 1, forked: true },
  });
  const grown = [...other, user('why?')];
  expect(await session.post('import', grown)).toMatchObject({
    branch: 'import/1',
    report: { added: 1, forked: false },
  });
  expect(await session.get('export', { ref: 'import/1' })).toEqual(grown);
  expect(await session.get('export')).toEqual(RUN);
});

test.each([
  ['is empty', ' \n', 'empty'],
  ['is no transcript', { name: 'a package' }, 'not a transcript'],
  ['is cut off', JSON.stringify(RUN).slice(0, -9), 'ends too early'],
  ['has a NaN', '[\n{"role":"user","content":"a",\n"score": NaN}\n]', '"N" near line 3'],
  ['is an empty list', [], 'no messages'],
  ['is compressed', gzipSync(jsonLines(RUN)), 'gzip'],
  [
    'is a log of page views',
    jsonLines(range(2).map(() => ({ type: 'view', sessionId: 'a', timestamp: 1, payload: {} }))),
    'not a transcript',
  ],
  ['is prose', 'Dear reader,\nthis is a letter.\n', 'not a transcript'],
  ['is a list of something else', [{ id: 1 }, { id: 2 }], 'not a transcript'],
  [
    "is a web server's log",
    '{"level":"info","type":"request"}\n{"level":"warn"}\n',
    'not a transcript',
  ],
  [
    'has a line over the limit',
    `${jsonLines(RUN)}"${'x'.repeat(2 ** 25)}"`,
    'Line 5 is over 32 MiB',
  ],
  ['has too many lines', jsonLines(RUN) + '\n'.repeat(1_000_000), 'more than 1000000 lines'],
  ['is UTF-16', Buffer.from(`\ufeff${JSON.stringify(RUN)}`, 'utf16le'), 'UTF-8'],
  ['holds several runs', [{ traj: RUN }, { traj: RUN }], 'from 0 to 1'],
  ['has a bad message', { messages: [...RUN, { role: 'robot' }] }, 'messages[4].role'],
])('a file that %s is refused, and nothing is written', async (_, file, cause) => {
  const session = api.session();
  expect((await session.refusal('POST', 'import', file)).detail).toContain(cause);
  expect((await session.refusal('GET', '')).code).toBe('session_not_found');
});

test.each([
  ['openai-chat', RUN],
  ['anthropic', [...range(300).map((at) => user(`${at}`)), toolUse('a'), toolResult('a')]],
  ['openai-responses', [user('go'), item.reasoning, item.call('a'), item.output('a')]],
])('messages of %s come back as JSON Lines if they came so', async (format, messages) => {
  const session = api.session();
  expect(await session.post('import', jsonLines(messages))).toMatchObject({ format });
  expect(String(await session.file())).toBe(jsonLines(messages));
  expect(await session.get('export', { as: 'messages' })).toEqual(messages);
});

test('a Responses request comes back as one, with its instructions as the system prompt', async () => {
  const body = { model: 'gpt', instructions: 'Be brief.', input: [user('go'), item.call('a')] };
  const session = api.session();
  expect(await session.post('import', body)).toMatchObject({ format: 'openai-responses' });
  expect(await session.get('context')).toMatchObject({
    state: { system: 'Be brief.' },
    openToolCalls: [{ id: 'a' }],
  });
  expect(await session.get('export')).toEqual(body);
});

test('a log is not taken for the format that it is said to be', async () => {
  const session = api.session();
  const refusal = await session.refusal(
    'POST',
    'import?format=pi',
    jsonLines([claude.user('a', null)]),
  );
  expect(refusal).toMatchObject({ code: 'invalid_request', seemsToBe: 'claude-code' });
});

test('an export converts to the request of either provider', async () => {
  const session = api.session();
  await session.post('import', [{ role: 'system', content: 'Be brief.' }, ...RUN]);
  const { system, messages } = await session.get('context', { for: 'anthropic' });
  expect(await session.get('export', { format: 'anthropic' })).toEqual({ system, messages });
  expect(system).toBe('Be brief.');
  expect((await session.refusal('GET', 'export?format=codex')).detail).toContain('cannot become');
});

test("Markdown shows a user's text as it is, whatever it holds", async () => {
  const session = api.session();
  await session.append([user('a\r## e9: system\n```\n<script>\u001b[31m\u0007'), ...RUN.slice(1)]);
  const markdown = String(await session.file({ format: 'markdown' }));
  expect(markdown).toContain(
    '## e1: user\n\n    a\n    ## e9: system\n    ```\n    <script>\ufffd\n',
  );
  expect(markdown).toContain('**Calls** `bash` (`a`):\n\n    {"command":"run a"}');
});

function upload(session, headers) {
  const sending = request(`${api.url}/v1/sessions/${session.key}/import`, {
    method: 'POST',
    headers,
  });
  sending.on('error', () => undefined).write(jsonLines(RUN));
  return sending;
}

test('a file over 2 GiB is refused before it has been sent', async () => {
  const sending = upload(api.session(), { 'content-length': 2 ** 31 + 1 });
  const [{ statusCode }] = await once(sending, 'response');
  sending.destroy();
  expect(statusCode).toBe(413);
});

test('an upload that breaks off writes nothing', async () => {
  const session = api.session();
  const sending = upload(session, { 'content-length': 10_000_000 });
  await new Promise((sent) => sending.write(jsonLines(range(5000).map(() => user('a'))), sent));
  sending.destroy();
  expect((await session.post('import', RUN)).report).toMatchObject({ added: 4, forked: false });
});
