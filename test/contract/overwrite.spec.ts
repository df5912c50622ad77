// The rules of the event-log port's `overwrite`. Every adapter passes them unchanged.

import { randomUUID } from 'node:crypto';
import { join } from 'node:path';
import { afterEach, beforeEach, describe, expect, test } from '@jest/globals';
import {
  MAX_APPEND_BYTES,
  NO_STREAM,
  openEsdbEventLog,
  parseEsdbUrl,
  sizeOf,
  SqliteEventLog,
} from '#event-log';
import { LogStandIn } from '../faults/simulation/log-stand-in.js';
import { contentsOf, drain, record } from '../support/event-logs.js';
import { scratchFolder } from '../support/folders.js';
import { range } from '../support/messages.js';
import { esdbName, esdbUrl } from '../support/servers/esdb.js';
import { until } from '../support/waiting.js';

/** Each makes an empty store, and gives a function that opens a connection to it. */
const ADAPTERS = {
  SQLite() {
    const file = join(scratchFolder(), 'events.db');
    return () => SqliteEventLog.open(file);
  },
  async [esdbName]() {
    const [address, namespace] = [parseEsdbUrl(await esdbUrl()), randomUUID()];
    return () => openEsdbEventLog(address, namespace);
  },
  "the simulation's stand-in"() {
    const log = new LogStandIn();
    return () => log;
  },
};

const zero = (revision, offset, bytes) => ({ revision, zeroed: [{ offset, bytes }] });

describe.each(Object.entries(ADAPTERS))('overwriting on %s', (_, emptyStore) => {
  let [log, rival, open, opened, written] = [];
  beforeEach(async () => {
    const connect = await emptyStore();
    opened = [];
    open = async () => opened[opened.push(await connect()) - 1];
    [log, rival] = [await open(), await open()];
    written = ['a', 'b', 'c'].map((header) => record(header, 'one two'));
    await rival.append('s-1', NO_STREAM, written);
  });
  afterEach(() => Promise.all(opened.map((each) => each.close())));

  test('edits replace headers and zero ranges, and repeating them changes nothing', async () => {
    async function* edits() {
      yield { revision: 0, header: 'A\n🌊' };
      yield {
        revision: 2,
        header: '',
        zeroed: [
          { offset: 0, bytes: 1 },
          { offset: 4, bytes: 99 },
        ],
      };
      yield { revision: 7, header: 'beyond the end' };
    }
    for (const each of [log, rival]) {
      await each.overwrite('s-1', edits());
      expect(await contentsOf(rival, 's-1')).toEqual([
        '0 A\n🌊 one two',
        '1 b one two',
        '2  .ne ...',
      ]);
    }
    await log.overwrite('s-never', edits());
    expect(await log.lastRevision('s-never')).toBe(NO_STREAM);
  });

  test.each([
    ['read', (stale) => stale.read('s-1', 3, 9), [{ revision: 3 }, { revision: 4 }]],
    ['read further on', (stale) => stale.read('s-1', 4, 9), [{ header: 'e' }]],
    ['fetch', (stale) => stale.fetch('s-1', [0, 3]), [{ revision: 0 }, { revision: 3 }]],
    ['fetchHeads', (stale) => stale.fetchHeads('s-1', [1]), [{ header: 'B' }]],
    ['lastRevision', (stale) => stale.lastRevision('s-1'), 4],
    ['append at the old end', (stale) => stale.append('s-1', 2, [record('x')]), 'conflict'],
    ['append just after it', (stale) => stale.append('s-1', 3, [record('x')]), 'conflict'],
    ['append at the end', (stale) => stale.append('s-1', 4, [record('x')]), 'appended'],
    ['append past the end', (stale) => stale.append('s-1', 9, [record('x')]), 'conflict'],
    ['retry', (stale) => stale.append('s-1', NO_STREAM, written), 'appended'],
  ])('a connection that has not seen the edits can %s', async (_, call, result) => {
    await log.overwrite('s-1', [{ revision: 1, header: 'B' }]);
    await log.append('s-1', 2, [record('d'), record('e')]);
    expect({ result: await call(rival) }).toMatchObject({ result });
    const hasAppended = (await log.lastRevision('s-1')) === 5;
    expect({ result: await call(await open()) }).toMatchObject({
      result: hasAppended ? 'conflict' : result,
    });
  });

  test('an append at the end succeeds at once after an overwrite by another', async () => {
    await log.overwrite('s-1', [zero(0, 0, 3)]);
    expect(await rival.append('s-1', 2, [record('d')])).toBe('appended');
    expect(await log.read('s-1', 3, 9)).toEqual([{ revision: 3, header: 'd' }]);
  });

  test('a truncated stream keeps its revisions, and can be truncated again', async () => {
    await log.truncate('s-1', 1);
    await log.overwrite('s-1', [zero(0, 0, 3), zero(1, 0, 3)]);
    expect(await rival.append('s-1', NO_STREAM, [record('x')])).toBe('conflict');
    expect(await rival.append('s-1', 2, [record('d')])).toBe('appended');
    expect(await contentsOf(rival, 's-1')).toEqual(['1 b ... two', '2 c one two', '3 d']);
    await rival.truncate('s-1', 2);
    await rival.overwrite('s-1', [zero(2, 4, 3)]);
    expect(await contentsOf(log, 's-1')).toEqual(['2 c one ...', '3 d']);
    await log.truncate('s-1', 99);
    expect(await contentsOf(rival, 's-1')).toEqual(['3 d']);
  });

  test('records of the largest size can be edited', async () => {
    const room = MAX_APPEND_BYTES - sizeOf(record('h'));
    for (const last of [2, 3]) await log.append('s-1', last, [record('h', 'x'.repeat(room))]);
    await log.overwrite('s-1', [zero(4, 1, room - 1)]);
    const [kept, zeroed] = (await contentsOf(rival, 's-1')).slice(3);
    expect(kept === `3 h ${'x'.repeat(room)}`).toBe(true);
    expect(zeroed === `4 h x${'.'.repeat(room - 1)}`).toBe(true);
  });

  test('overwrites at the same time keep all their edits, and lose no append', async () => {
    const writer = await open();
    let [last, isDone] = [2, false];
    const appending = (async () => {
      while (!isDone) {
        expect(await writer.append('s-1', last, [record(String(++last))])).toBe('appended');
        await new Promise(setImmediate);
      }
    })();
    await Promise.all(
      range(6).map((at) => (at % 2 ? log : rival).overwrite('s-1', [zero(1, at, 1)])),
    );
    isDone = true;
    await appending;
    const appended = range(last - 2).map((at) => `${at + 3} ${at + 3}`);
    expect(await contentsOf(log, 's-1')).toEqual([
      '0 a one two',
      '1 b ......o',
      '2 c one two',
      ...appended,
    ]);
  });

  test('the feed keeps its order and its cursors, and gives the new headers', async () => {
    await log.append('s-2', NO_STREAM, [record('x')]);
    const { cursor } = await drain(rival);
    await log.append('s-1', 2, [record('d')]);
    await log.append('s-2', 0, [record('y')]);
    await log.overwrite('s-1', [
      { revision: 0, header: 'A' },
      { revision: 3, header: 'D' },
    ]);
    await log.append('s-1', 3, [record('e')]);
    const later = ['s-1@3 D', 's-2@1 y', 's-1@4 e'];
    for (const limit of [1, 2, 100]) {
      expect((await drain(rival, { cursor, limit })).seen).toEqual(later);
      expect((await drain(rival, { limit })).seen).toEqual([
        's-1@0 A',
        's-1@1 b',
        's-1@2 c',
        's-2@0 x',
        ...later,
      ]);
    }
  });

  test('a watch tells of appends, and not of edits', async () => {
    const told = [];
    const stop = new AbortController();
    const watching = rival.watch('s-', (stream) => told.push(stream), stop.signal);
    await until('it has started', () => told.length > 0);
    await log.overwrite('s-1', [zero(0, 0, 3)]);
    await log.append('s-2', NO_STREAM, [record('x')]);
    await until('it has told of one', () => told.includes('s-2'));
    await log.append('s-1', 2, [record('d')]);
    await until('it has told of both', () => told.length > 2);
    stop.abort();
    await watching;
    expect(told).toEqual([undefined, 's-2', 's-1']);
  });
});
