// A session that is read from a snapshot must be the same as one that is replayed, whatever happens to the snapshot.

import { randomUUID } from 'node:crypto';
import { copyFileSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterEach, beforeEach, describe, expect, test } from '@jest/globals';
import { deleteSession, revisionOf } from '#domain';
import { openEsdbEventLog, parseEsdbUrl, SqliteEventLog } from '#event-log';
import { retryIfSnapshotLost } from '#session-store';
import { connect } from '#sqlite';
import { ADA, appending, execute, NOON, storeOn } from '../support/decisions.js';
import { scratchFolder } from '../support/folders.js';
import { range, turns, user } from '../support/messages.js';
import { diceFor } from '../support/random/dice.js';
import { KEYS, randomDecision } from '../support/random/random-decisions.js';
import { times } from '../support/random/soak.js';
import { esdbName, esdbUrl } from '../support/servers/esdb.js';
import { graphOfSession } from '../support/session-graph.js';

const newSqliteLog = () => SqliteEventLog.open(join(scratchFolder(), 'events.db'));
const LOGS = {
  SQLite: newSqliteLog,
  [esdbName]: async () => openEsdbEventLog(parseEsdbUrl(await esdbUrl()), randomUUID()),
};
const NEVER_SAVES = { saveAfterEvents: Infinity, saveWhenIdleBytes: Infinity };

const graphIn = ({ loader }) =>
  retryIfSnapshotLost(async () => graphOfSession(await loader.peek('s'), KEYS));

describe.each(Object.entries(LOGS))('snapshots on %s', (_, newLog) => {
  let log, file, failures, toClose;
  beforeEach(async () => {
    [log, file, failures] = [await newLog(), join(scratchFolder(), 'snapshots.db'), []];
    toClose = [log];
  });
  afterEach(async () => {
    for (const one of toClose.reverse()) await one.close();
  });

  /** Its cache holds only a few pages, so that objects are read again and again. */
  function start(options, on = log) {
    const usual = { file, saveAfterEvents: 3, pageBurstBytes: 100_000, now: () => NOON };
    const store = storeOn(on, { ...usual, onFailure: (error) => failures.push(error), ...options });
    toClose.push(store.cache);
    return store;
  }
  const stop = (store) => toClose.splice(toClose.indexOf(store.cache), 1)[0].close();
  const replayed = () => graphIn(start({ file: undefined, ...NEVER_SAVES }));

  async function inFile(sql) {
    const connection = await connect(file);
    try {
      return connection.prepare(sql).all();
    } finally {
      connection.close();
    }
  }
  async function fill(store, count = 20, word = 'k') {
    for (const at of range(count))
      await execute(
        store,
        's',
        { ...ADA, request: { key: `${word}${at}`, digest: 'd' } },
        appending([{ ...user(word), id: `${word}${at}` }]),
      );
  }
  /** The store, and the number of records that it has read from the log so far. */
  function counting(options) {
    const counted = { reads: 0 };
    const read = async (...args) => {
      const records = await log.read(...args);
      counted.reads += records.length;
      return records;
    };
    const watched = new Proxy(log, {
      get: (_, name) => (name === 'read' ? read : log[name].bind(log)),
    });
    return Object.assign(counted, start(options, watched));
  }

  test.each(range(times(2, 30)))(
    'random commands give the events and the state of a session in memory (%d)',
    async (run) => {
      const dice = diceFor(`snapshots ${run}`);
      const plainLog = await newSqliteLog();
      toClose.push(plainLog);
      const inMemory = start({ file: undefined, ...NEVER_SAVES }, plainLog);
      // Two share the file, as a server and a command do. The third has its own, as an instance of a fleet does.
      const options = [{}, { saveAfterEvents: 7 }, { file: join(scratchFolder(), 'snapshots.db') }];
      const stores = options.map((own) => start(own));
      const outcomeOn = (store, caller, decision) =>
        execute(store, 's', caller, decision).then(
          ({ events }) =>
            JSON.stringify(events.map(({ revision, type, data }) => [revision, type, data])),
          ({ code, message }) => `${code}: ${message}`,
        );

      let stepsOnSnapshots = 0;
      for (const step of range(150)) {
        const at = dice.below(stores.length);
        if (dice.chance(0.1)) {
          await stop(stores[at]);
          stores[at] = start(options[at]);
        }
        if (dice.chance(0.03)) await dice.pick(stores).cache.snapshots.erase({});
        const decision = randomDecision(dice, await inMemory.loader.peek('s'), {
          mayDelete: run > 0,
        });
        const caller = {
          ...ADA,
          request: dice.chance(0.3) ? { key: dice.pick(KEYS), digest: 'd' } : undefined,
        };
        const expected = await outcomeOn(inMemory, caller, decision);
        expect({ step, outcome: await outcomeOn(stores[at], caller, decision) }).toEqual({
          step,
          outcome: expected,
        });
        expect(expected).not.toMatch(/^undefined/);
        if (stores[at].loader.known('s')?.snapshot) stepsOnSnapshots++;
      }

      expect(stepsOnSnapshots).toBeGreaterThan(75);
      const expected = await replayed();
      for (const store of [...stores, start(), inMemory])
        expect(await graphIn(store)).toEqual(expected);
    },
  );

  test('a new process reads only the events after the snapshot', async () => {
    await fill(start({ saveAfterEvents: 10 }), 24);
    const cold = counting();
    expect(revisionOf(await cold.loader.peek('s'))).toBe(24);
    expect(cold.reads).toBe(5);
  });

  test('a long session that no process has saved is saved by the first that loads it', async () => {
    await execute(start(NEVER_SAVES), 's', ADA, appending(turns(1000)));
    const first = start();
    await first.loader.peek('s');
    await stop(first);
    const cold = counting();
    expect(await graphIn(cold)).toEqual(await replayed());
    expect(cold.reads).toBe(0);
  });

  test.each([
    ['a page is missing', 'DELETE FROM pages WHERE rowid = 2'],
    ['a page is cut short', 'UPDATE pages SET text = substr(text, 1, 50)'],
    ['the root is cut short', 'UPDATE snapshots SET root = substr(root, 1, 50)'],
    ['a removal was interrupted', 'UPDATE snapshots SET name = NULL'],
  ])(
    'when %s, a retry is still answered as a retry, and the session is whole',
    async (_, damage) => {
      const running = start();
      await fill(running);
      await inFile(damage);
      for (const store of [running, start()]) {
        await fill(store);
        expect(await graphIn(store)).toEqual(await replayed());
      }
      expect(revisionOf(await running.loader.peek('s'))).toBe(20);
    },
  );

  test.each([
    ['is not a database', (bytes) => bytes.fill(7)],
    ['is cut in half', (bytes) => bytes.subarray(0, bytes.length / 2)],
    ['has its end overwritten', (bytes) => bytes.fill(7, 8192)],
  ])('a file that %s is replaced', async (_, damage) => {
    const first = start();
    await fill(first);
    await stop(first);
    writeFileSync(file, damage(readFileSync(file)));
    const second = start();
    await fill(second, 30);
    expect(await graphIn(second)).toEqual(await replayed());
    expect(await inFile('SELECT name FROM snapshots')).toHaveLength(1);
  });

  test('an old copy of the file is caught up', async () => {
    const first = start();
    await fill(first);
    await stop(first);
    copyFileSync(file, `${file}.old`);
    await fill(start(), 30);
    expect(await graphIn(start({ file: `${file}.old` }))).toEqual(await replayed());
    expect(failures).toEqual([]);
  });

  test.each([10, 30])(
    'a snapshot of 20 messages is not used for another history of %d',
    async (count) => {
      const otherLog = await newSqliteLog();
      toClose.push(otherLog);
      await fill(start({}, otherLog), 20, 'other');
      await fill(start({ file: undefined, ...NEVER_SAVES }), count);
      expect(await graphIn(start())).toEqual(await replayed());
    },
  );

  test('without a usable folder, snapshots are kept in a temporary file', async () => {
    writeFileSync(file, '');
    const store = start({ file: join(file, 'snapshots.db') });
    await fill(store);
    expect(store.loader.known('s').snapshot).toBeDefined();
    expect(await graphIn(store)).toEqual(await replayed());
  });

  test('a deletion removes the snapshot, also one that a slower process saves afterwards', async () => {
    const [store, slow] = [
      start(),
      start({ saveAfterEvents: Infinity, saveWhenIdleBytes: 1, idleMs: 1e9 }),
    ];
    await fill(slow);
    await fill(store, 25);
    expect(await inFile('SELECT 1 FROM pages')).not.toEqual([]);
    await execute(store, 's', ADA, deleteSession);
    await store.purger.purge('s');
    await stop(slow);
    for (const table of ['snapshots', 'pages', 'keys'])
      expect(await inFile(`SELECT 1 FROM ${table}`)).toEqual([]);
  });

  test('loads that are far behind share one replay', async () => {
    const stale = counting(NEVER_SAVES);
    await fill(stale, 1);
    const other = start({ file: undefined, ...NEVER_SAVES });
    await Promise.all(range(2000).map(() => execute(other, 's', ADA, appending([user('a')]))));
    await Promise.all(range(20).map(() => stale.loader.peek('s')));
    expect(stale.reads).toBeLessThan(20 * 2000 * 0.6);
  });

  test('while another process holds the lock, sessions are read from the log, up to a size', async () => {
    await fill(start());
    await inFile('DELETE FROM pages');
    const locker = await connect(file);
    toClose.push(locker);
    locker.exec('BEGIN IMMEDIATE');
    expect(await graphIn(start())).toEqual(await replayed());
    const small = start({ mostUnsavedBytes: 1 });
    await expect(
      small.cache.save(await start({ file: undefined }).loader.head('s')),
    ).rejects.toMatchObject({ code: 'unavailable' });
    locker.exec('ROLLBACK');
  });

  test('a process that keeps its snapshots in another file still erases those in the data folder', async () => {
    const early = start();
    await early.loader.peek('s');
    for (const suffix of ['', '-wal', '-shm']) rmSync(file + suffix);
    await fill(start());
    await execute(early, 's', ADA, deleteSession);
    await early.purger.purge('s');
    expect(await inFile('SELECT 1 FROM pages')).toEqual([]);
  });

  test('a deletion needs no history, and keeps the rules of idempotency keys', async () => {
    const keyed = (key, digest) => ({ ...ADA, request: { key, digest } });
    const remove = (caller) =>
      start().writer.execute(
        { key: 's', caller, isDeletion: true },
        deleteSession,
        ({ session }) => session,
      );
    await expect(remove(ADA)).rejects.toMatchObject({ code: 'session_not_found' });
    await fill(start());
    await expect(remove(keyed('k3', 'delete'))).rejects.toMatchObject({
      code: 'idempotency_mismatch',
    });
    expect(revisionOf(await remove(keyed('first', 'delete')))).toBe(21);
    await expect(remove(ADA)).rejects.toMatchObject({ code: 'session_not_found' });

    await fill(start(), 2);
    expect(revisionOf(await remove(keyed('first', 'delete')))).toBe(21);
    const { deletions } = await remove(keyed('second', 'delete'));
    expect(deletions.map(({ revision }) => revision)).toEqual([21, 25]);
    expect(await start().events.verify('s')).toMatchObject({ ok: true, revision: 25 });
  });
});
