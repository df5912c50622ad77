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
