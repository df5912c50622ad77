import { createHash } from 'node:crypto';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, beforeEach, expect, test } from '@jest/globals';
import { Deployment } from '../../support/deployment.js';
import { readsWith } from '../../support/erasure.js';
import { claude, jsonLines } from '../../support/log-lines.js';
import { conversationsAt, turn } from './conversations.js';

const KEY = 'sk-live-4f9a77c1';

let server, client, hook, fileOf, write, sync, command, state;

beforeAll(async () => (server = await new Deployment().serve()));
beforeEach(
  () => ({ client, hook, fileOf, write, sync, command, state } = conversationsAt(server.url)),
);

async function erase(key, what) {
  const { id } = await server.api.session(key).post('erasures', what);
  expect(await client.session(key).settled(id)).toMatchObject({ status: 'done' });
}

const linkFile = (id) => join(hook.folder, `${id}.json`);
const linkOf = (id) => JSON.parse(readFileSync(linkFile(id), 'utf8'));
const storedIds = async (key) =>
  (await client.session(key).context()).messages.map(({ uuid }) => uuid);

test('a conversation goes on after an erasure, and the text does not come back', async () => {
  const first = turn(1, null, `use "${KEY}" for now`);
  write('talk', [...first, claude.progress('p1', 'a1')]);
  await sync('talk');
  await erase('talk', { text: KEY });

  // The host and the model still know the text, and repeat it.
  write('talk', [{ type: 'last-prompt', lastPrompt: `use "${KEY}" for now` }, ...turn(2, 'a1')]);
  expect((await sync('talk')).text).toMatch(/Text was erased from main.*\/session switch main/);
  write('talk', [...turn(3, 'a2', `is ${KEY} still valid?`), `not JSON ${KEY}`]);
  expect(await sync('talk')).toEqual({ text: '' });
  // A transcript that has changed before the cursor is read again from its start.
  writeFileSync(
    fileOf('talk'),
    jsonLines([...first, ...turn(2, 'a1'), ...turn(3, 'a2', KEY), ...turn(4, 'a3')]),
  );
  await sync('talk', { event: 'exit' });

  expect(await storedIds('talk')).toEqual(['q1', 'a1', 'q2', 'a2', 'q3', 'a3', 'q4', 'a4']);
  expect(await readsWith(server.api.session('talk'), KEY)).toEqual([]);
  expect(JSON.stringify(await client.session('talk').context())).toContain('is [erased] still');
  expect(state()).not.toContain(KEY);
  expect((await client.session('talk').branches()).items).toHaveLength(1);

  const { load } = await command('talk', 'session switch main');
  const loaded = readFileSync(fileOf(load), 'utf8');
  expect([loaded.includes('[erased]'), loaded.includes(KEY)]).toEqual([true, false]);
  write(load, turn(5, 'a4'));
  expect(await sync(load)).toEqual({ text: '' });
  expect((await storedIds('talk')).slice(-3)).toEqual(['a4', 'q5', 'a5']);
});

test('nor does a message that was erased whole, but a later "ok" stays', async () => {
  const address = 'I live at 12 Harbour Row in Leith';
  write('whole', [...turn(1, null, address), ...turn(2, 'a1', 'ok')]);
  await sync('whole');
  await erase('whole', { entries: ['id:q1', 'id:q2'] });
  write('whole', [{ type: 'last-prompt', lastPrompt: address }, ...turn(3, 'a2', 'ok then')]);
  await sync('whole');
  const session = client.session('whole');
  expect((await session.import(readFileSync(fileOf('whole')))).report.added).toBe(0);
  expect(await readsWith(server.api.session('whole'), 'Harbour')).toEqual([]);
  expect(JSON.stringify(await session.context())).toContain('ok then');
});

/** Adds a turn to the conversation, and returns its prompt as it is stored. */
async function storedAs(id, n, prompt) {
  write(id, turn(n, `a${n - 1}`, prompt));
  await sync(id);
  const { items } = await client.session(id).history({ ref: `id:q${n}`, limit: 1 });
  return items[0].message.message.content;
}

test('a line without an id is not taken for another that looks like it', async () => {
  const last = (lastPrompt) => ({ type: 'last-prompt', lastPrompt });
  write('alike', [...turn(1, null), last('use docker'), ...turn(2, 'a1'), last(`use it: ${KEY}`)]);
  write('alike', [last('use it: podman')]);
  await sync('alike');
  await erase('alike', { text: `it: ${KEY}` });
  expect(await storedAs('alike', 3, `docker, it: ${KEY}`)).toBe('docker, [erased]');
});

test("a whole erasure leaves later lines their tools' results, and what other lines still have", async () => {
  const [done, usual] = [
    'The file has been updated successfully.',
    'run all the tests and then commit',
  ];
  const content = [{ type: 'tool_result', tool_use_id: 'c1', content: done }];
  write('usual', [claude.user('q1', null, { content: usual }), claude.call('c1', 'q1')]);
  write('usual', [claude.user('r1', 'c1', { content }), claude.reply('a1', 'r1')]);
  write('usual', turn(2, 'a1', `again, ${usual}`));
  await sync('usual');
  await erase('usual', { entries: ['id:q1', 'id:c1', 'id:r1'] });
  expect(await storedAs('usual', 3, `${done} ${usual}`)).toBe(`${done} ${usual}`);
});

test.each([
  ['at once', false],
  ['with a sync in between', true],
])('two texts that are erased from one line %s are told apart', async (_, syncs) => {
  const id = `two-${syncs}`;
  write(id, turn(1, null, 'AKIA12345678:wJalrXUtnFEMI:K7MDENG'));
  await sync(id);
  await erase(id, { text: 'AKIA12345678' });
  if (syncs) await sync(id);
  await erase(id, { text: 'wJalrXUtnFEMI:K7MDENG' });
  expect(await storedAs(id, 2, 'AKIA12345678, wJalrXUtnFEMI:K7MDENG, K7MDENG')).toBe(
    '[erased], [erased], K7MDENG',
  );
});

test('a text is not guessed if the markers can stand for others', async () => {
  write('doubt', turn(1, null, 'left:x:true'));
  await sync('doubt');
  for (const text of ['left', 'x:true']) await erase('doubt', { text });
  expect(await storedAs('doubt', 2, 'true')).toBe('true');
});

test('a text stays out after its message has been erased whole', async () => {
  write('both', turn(1, null, `my key is ${KEY}, thanks`));
  await sync('both');
  await erase('both', { text: KEY });
  await sync('both');
  await erase('both', { entries: ['id:q1'] });
  expect(await storedAs('both', 2, `again ${KEY}`)).toBe('again [erased]');
  expect(state()).not.toContain(KEY);
});

test('a text stays out after a restore has taken it off the branch', async () => {
  write('undone', [...turn(1, null), ...turn(2, 'a1', `key ${KEY}`)]);
  await sync('undone');
  await client.session('undone').restore('e2');
  await erase('undone', { text: KEY });
  write('undone', turn(3, 'a2', `again ${KEY}`));
  expect((await sync('undone')).text).toMatch(/Text was erased from the session[^]*has moved on/);
  expect(await storedAs('undone', 4, `and ${KEY}`)).toBe('and [erased]');
  expect((await client.session('undone').search(KEY)).items).toEqual([]);
});

test('each of many messages that were erased whole stays out', async () => {
  const numbers = Array.from({ length: 60 }, (_, at) => at + 1);
  const clause = (n) => `clause ${n} of the confidential contract`;
  write(
    'many',
    numbers.flatMap((n) => turn(n, n > 1 ? `a${n - 1}` : null, clause(n))),
  );
  await sync('many');
  await erase('many', { entries: numbers.map((n) => `id:q${n}`) });
  expect(await storedAs('many', 61, `${clause(1)}, ${clause(60)}`)).toBe('[erased], [erased]');
});

test('a link cannot confirm a guess of a text, even if an earlier release wrote it', async () => {
  const seals = [];
  for (const [id, pin] of [
    ['one', '1234'],
    ['two', '5678'],
  ]) {
    write(id, [...turn(1, null), claude.user('q2', 'a1', { content: pin })]);
    await sync(id);
    seals.push(linkOf(id).seal);
  }
  expect(seals[0]).toBe(seals[1]);

  const seal = createHash('sha256')
    .update(readFileSync(fileOf('one')))
    .digest('hex');
  writeFileSync(linkFile('one'), JSON.stringify({ ...linkOf('one'), seal }));
  await hook.catchUp();
  expect(state()).not.toContain(seal);
  // The old replies must not count as new ones, which would move the conversation to a branch of its own.
  await client.session('one').restore('e2');
  expect(await sync('one')).toEqual({ text: '' });
  write('one', [claude.reply('a2', 'q2')]);
  expect((await sync('one')).text).toContain('main has moved on');
});
