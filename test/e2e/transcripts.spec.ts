import { beforeAll, expect, test } from '@jest/globals';
import { Deployment } from '../support/deployment.js';
import { assistant, calls, result, user } from '../support/messages.js';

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
  ['is JSON Lines', RUN.map((message) => JSON.stringify(message)).join('\n'), 'JSON Lines'],
  ['is UTF-16', Buffer.from(`\ufeff${JSON.stringify(RUN)}`, 'utf16le'), 'UTF-8'],
  ['holds several runs', [{ traj: RUN }, { traj: RUN }], 'from 0 to 1'],
  ['has a bad message', { messages: [...RUN, { role: 'robot' }] }, 'messages[4].role'],
])('a file that %s is refused, and nothing is written', async (_, file, cause) => {
  const session = api.session();
  expect((await session.refusal('POST', 'import', file)).detail).toContain(cause);
  expect((await session.refusal('GET', '')).code).toBe('session_not_found');
});
