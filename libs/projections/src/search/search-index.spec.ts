import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterEach, beforeEach, expect, test } from '@jest/globals';
import { ALL_SESSIONS } from '#access';
import { deleteSession, erase } from '#domain';
import { SqliteEventLog } from '#event-log';
import { bodyOf } from '#session-store';
import { connect } from '#sqlite';
import { ADA, appending, execute, saving, storeOn } from '../../../../test/support/decisions.js';
import { scratchFolder } from '../../../../test/support/folders.js';
import { range, user } from '../../../../test/support/messages.js';
import { TEXTS_PER_SHARD } from './index-file.js';
import { SearchIndex } from './search-index.js';

let log;
let store;
let folder;
let opened;
beforeEach(async () => {
  log = await SqliteEventLog.open(join(scratchFolder(), 'events.db'));
  [store, folder, opened] = [storeOn(log), scratchFolder(), []];
});
afterEach(async () => {
  for (const one of [...opened, store.cache, log]) await one.close();
});

function indexOn({ feed = store.feed, bodies = store.bodies } = {}) {
  opened.push(new SearchIndex(feed, bodies, { folder, maxWaitMs: Infinity, onTemporary() {} }));
  return opened.at(-1);
}

const run = (key, decision) => execute(store, key, ADA, decision);
const append = (key, texts) => run(key, appending(texts.map(user)));
const EVERYWHERE = { keys: ALL_SESSIONS, since: -Infinity, until: Infinity, limit: 1e6 };
const snippets = async (index, q) =>
  (await index.find(q, EVERYWHERE)).map(({ snippet }) => snippet);

/** A feed whose pages have other events than the log's. */
const feedWith = (change) => ({
  identity: () => store.feed.identity(),
  after: async (cursor) => {
    const page = await store.feed.after(cursor);
    return { ...page, events: change(page.events) };
  },
});

/** FTS5 stores a term without the start that it shares with the term before it, so only a word's end is sure to be there. */
const isInFiles = (word) =>
  readdirSync(folder).some((name) => readFileSync(join(folder, name)).includes(word.slice(-8)));

const replacing =
  ({ revision, offset }, json) =>
  (change) =>
    erase(change, {
      by: 'text',
      entries: [],
      branches: [],
      headers: [],
      findings: { count: 1, found: [], kept: [] },
      retitled: { session: false, branches: [] },
      replaced: [{ revision, offset, body: bodyOf(JSON.stringify(json)) }],
    });

const bodyOfEntry = async (key, entry) =>
  (await store.loader.load({ key })).entries.get(entry).messages[0].body;

test('a purge makes no index where there is none', async () => {
  await append('s', ['hello']);
  await indexOn().purge();
  expect(readdirSync(folder)).toEqual([]);
});

test('a purge leaves no word of a deleted session in any shard, and all words of the others', async () => {
  const index = indexOn();
  await append('doomed', ['first zzqfirstword']);
  await append('kept', ['edge first']);
  await index.keepUp();
  // A row without terms takes the shard's last id, which is faster than filling the shard.
  const database = await connect(join(folder, readdirSync(folder).sort()[0]));
  opened.push(database);
  database.exec(`
    INSERT INTO texts (id, session, revision, offset, passage, bytes, checksum, failed, time, branch)
    VALUES (${TEXTS_PER_SHARD - 1}, 0, 0, 0, 0, 0, 0, 0, 0, '')`);
  await append('doomed', ['last zzxlastword']);
  for (const part of range(9)) {
    await append(
      'kept',
      range(100).map((at) => `n${part}x${at}`),
    );
    await index.keepUp();
  }
  await append('kept', ['edge last']);
  expect(await snippets(index, 'edge')).toEqual(['edge last', 'edge first']);
  expect(database.prepare('SELECT id FROM shards').all()).toHaveLength(2);
  expect(['zzqfirstword', 'zzxlastword'].map(isInFiles)).toEqual([true, true]);

  await run('doomed', deleteSession);
  await indexOn().purge();
  expect(['zzqfirstword', 'zzxlastword', 'doomed'].filter(isInFiles)).toEqual([]);
  expect(await snippets(index, 'edge')).toEqual(['edge last', 'edge first']);
  expect(await snippets(index, 'n*')).toHaveLength(900);
});

test('an erasure hides the old words at once, and a purge removes them, from replaced notes too', async () => {
  const index = indexOn();
  await append('s', ['key zzqfirstword zzxlastword', 'key other']);
  const notes = bodyOf(JSON.stringify({ task: 'zzynotedword' }));
  const { session } = await run('s', saving('mark', { notes }));
  await run('s', saving('mark', { overwrite: true }));
  expect(await snippets(index, 'zzqfirstword')).toHaveLength(1);
  expect(isInFiles('zzynotedword')).toBe(true);

  const body = await bodyOfEntry('s', 1);
  await run('s', replacing(body, user('key [erased] zzxlastword')));
  expect(await snippets(index, 'zzqfirstword')).toEqual([]);
  expect(await snippets(index, 'zzxlastword')).toEqual(['key [erased] zzxlastword']);
  await run('s', replacing(body, user('key [erased]')));
  await run('s', replacing(session.checkpoints.get('mark').notes, { task: 'key' }));
  await index.purge();
  expect(['zzqfirstword', 'zzxlastword', 'zzynotedword'].filter(isInFiles)).toEqual([]);
  expect(await snippets(index, 'key')).toEqual(['key other', 'key [erased]']);
});

test('a rebuild finds the replacement of a body that can no longer be read', async () => {
  await append('s', ['key secret']);
  const body = await bodyOfEntry('s', 1);
  await run('s', replacing(body, user('key [erased]')));
  const stored = async (key, refs) =>
    (await store.bodies.stored(key, refs)).map((one, at) =>
      refs[at].revision === body.revision ? undefined : one,
    );
  expect(await snippets(indexOn({ bodies: { stored } }), 'key')).toEqual(['key [erased]']);
});

test('events that the log delivers again change nothing', async () => {
  const delivered = [];
  const index = indexOn({
    feed: feedWith((events) => (delivered.push(...events), [...delivered, ...delivered])),
  });
  await append('s', ['one word']);
  await append('gone', ['gone word']);
  expect(await snippets(index, 'word')).toHaveLength(2);
  await run('s', replacing(await bodyOfEntry('s', 1), user('new word')));
  await run('gone', deleteSession);
  await append('s', ['two word']);
  expect(await snippets(index, 'word')).toEqual(['two word', 'new word']);
});

test("a key's new session is indexed where the log still lists the events of its deleted one", async () => {
  await append('s', ['old word']);
  const { events: old } = await store.feed.after(undefined);
  await run('s', deleteSession);
  await store.purger.purge('s');
  await append('s', ['new word']);
  const index = indexOn({ feed: feedWith((events) => [...old, ...events]) });
  expect(await snippets(index, 'word')).toEqual(['new word']);
});

test('indexing that stops in the middle of an event is finished by two others at once, with each text once', async () => {
  const filler = 'filler '.repeat(600);
  await append(
    's',
    range(400).map((at) => `word m${at} ${filler}`),
  );
  let reads = 0;
  const stored = (key, refs) =>
    ++reads > 1 ? Promise.reject(new Error('stopped')) : store.bodies.stored(key, refs);
  await expect(snippets(indexOn({ bodies: { stored } }), 'word')).rejects.toThrow('stopped');
  for (const found of await Promise.all([indexOn(), indexOn()].map((one) => snippets(one, 'word'))))
    expect([found.length, new Set(found).size]).toEqual([400, 400]);
});
