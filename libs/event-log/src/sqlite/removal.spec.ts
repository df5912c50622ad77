// What is truncated or overwritten must be gone from the log's files, also when an earlier release deleted it.

import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { gunzipSync } from 'node:zlib';
import { afterEach, expect, jest, test } from '@jest/globals';
import { Database } from '#sqlite';
import { contentsOf, record } from '../../../../test/support/event-logs.js';
import { marksUnder } from '../../../../test/support/file-bytes.js';
import { inCheckout, scratchFolder } from '../../../../test/support/folders.js';
import { range } from '../../../../test/support/messages.js';
import { Dice } from '../../../../test/support/random/dice.js';
import { NO_STREAM } from '../event-log.js';
import { SqliteEventLog } from './sqlite-event-log.js';

const [STREAMS, DOOMED] = [30, 25];
const KEPT = range(STREAMS).slice(DOOMED);

afterEach(() => jest.restoreAllMocks());

const marksIn = (folder) => [...marksUnder(folder)].sort((a, b) => a - b);

/** Interleaves 2,400 records of varied sizes, and ends each stream with an empty one. Returns the streams' last revisions. */
async function fill(log) {
  const dice = new Dice('removal');
  const last = range(STREAMS).map(() => NO_STREAM);
  const append = (stream, text) =>
    log.append(`s-${stream}`, last[stream]++, [record(text.slice(0, 200), text)]);
  const appends = range(2400).map(() => {
    const stream = dice.below(STREAMS);
    return append(stream, `<mark ${stream}>`.repeat(1 + dice.fraction() ** 3 * 600));
  });
  await Promise.all([...appends, ...range(STREAMS).map((stream) => append(stream, ''))]);
  return last;
}

async function newLog() {
  const folder = scratchFolder();
  const file = join(folder, 'events.db');
  const log = await SqliteEventLog.open(file, { lockWaitMs: 20 });
  return { folder, file, log, last: await fill(log) };
}

const blanks = (last) =>
  range(last).map((revision) => ({
    revision,
    header: 'x'.repeat(300),
    zeroed: [{ offset: 0, bytes: 1e6 }],
  }));

test.each([
  ['truncated', (log, stream, last) => log.truncate(stream, last)],
  ['overwritten', (log, stream, last) => log.overwrite(stream, blanks(last))],
])('%s records are in no file, while the log is still open', async (_, remove) => {
  const { folder, log, last } = await newLog();
  const kept = await contentsOf(log, `s-${DOOMED}`);
  for (const stream of range(DOOMED)) await remove(log, `s-${stream}`, last[stream]);
  expect(marksIn(folder)).toEqual(KEPT);
  expect(await contentsOf(log, `s-${DOOMED}`)).toEqual(kept);
  await log.close();
});

test.each([1, 2, 3, 4])(
  'an overwrite that fails in transaction %d is finished by another process',
  async (step) => {
    const { folder, file, log, last } = await newLog();
    const transaction = log.database.transactionNow.bind(log.database);
    let steps = 0;
    log.database.transactionNow = (...work) => {
      if (++steps === step) throw new Error('crashed');
      return transaction(...work);
    };
    await expect(log.overwrite('s-0', blanks(last[0]))).rejects.toThrow('crashed');
    const next = await SqliteEventLog.open(file);
    await next.overwrite('s-0', blanks(last[0]));
    expect(marksIn(folder)).toEqual(range(STREAMS).slice(1));
    await Promise.all([log.close(), next.close()]);
  },
);

/** Copies a released log, and deletes from it as format 1 did. `old` stands for a process of that release. */
async function logOfFormat1() {
  const folder = scratchFolder();
  const file = join(folder, 'events.db');
  writeFileSync(file, gunzipSync(readFileSync(inCheckout('test/fixtures/format-1/events.db.gz'))));
  const old = await Database.open(file, { synchronous: 'NORMAL' });
  expect(old.schemaVersion()).toBe(1);
  const released = old.sql('SELECT header FROM records ORDER BY position').all();
  const writer = new SqliteEventLog(old, '', true);
  const last = await fill(writer);
  old.scrub = async () => old.exec('PRAGMA wal_checkpoint(TRUNCATE)');
  for (const stream of range(DOOMED)) await writer.truncate(`s-${stream}`, last[stream]);
  expect(marksIn(folder)).not.toEqual(KEPT);
  return { folder, file, old, released };
}

test('opening a log of format 1 removes what its deletions left, once, and keeps its records', async () => {
  const { folder, file, old, released } = await logOfFormat1();
  const scrubs = jest.spyOn(Database.prototype, 'scrub');
  await (await SqliteEventLog.open(file)).close();
  expect([old.schemaVersion(), marksIn(folder)]).toEqual([2, KEPT]);
  const log = await SqliteEventLog.open(file);
  expect(scrubs).toHaveBeenCalledTimes(1);
  const { records } = await log.feed('', undefined, released.length);
  expect(records.map(({ header }) => header)).toEqual(released.map(({ header }) => header));
  await log.close();
  old.close();
});

test.each([
  ['cannot be written', 'BEGIN IMMEDIATE'],
  ['cannot be scrubbed', 'BEGIN; SELECT count(*) FROM records'],
])(
  'a log of format 1 that %s opens, is marked before a write, and is migrated later',
  async (_, hold) => {
    const { folder, file, old } = await logOfFormat1();
    old.exec(hold);
    const log = await SqliteEventLog.open(file, { lockWaitMs: 20 });
    expect(await log.read(`s-${DOOMED}`, 0, 1)).toHaveLength(1);
    old.exec('COMMIT');
    await log.append('new', NO_STREAM, [record('h')]);
    expect(old.schemaVersion()).toBe(2);
    expect(marksIn(folder)).not.toEqual(KEPT);
    await log.close();
    await (await SqliteEventLog.open(file)).close();
    expect(marksIn(folder)).toEqual(KEPT);
    old.close();
  },
);
