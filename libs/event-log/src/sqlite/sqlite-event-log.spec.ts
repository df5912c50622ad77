import { randomUUID } from 'node:crypto';
import { join } from 'node:path';
import { expect, test } from '@jest/globals';
import { Database } from '#sqlite';
import { scratchFolder } from '../../../../test/support/folders.js';
import { NO_STREAM, STORAGE_FORMAT } from '../event-log.js';
import { SqliteEventLog } from './sqlite-event-log.js';

const newFile = () => join(scratchFolder(), 'events.db');
const record = (bytes = 0) => ({
  id: randomUUID(),
  type: 'Noted',
  header: 'h',
  payload: new Uint8Array(bytes),
});
const pragma = (database, name) => Object.values(database.sql(`PRAGMA ${name}`).get())[0];

test('every commit is synced, to a write-ahead log', async () => {
  const log = await SqliteEventLog.open(newFile());
  const FULL = 2;
  expect([pragma(log.database, 'journal_mode'), pragma(log.database, 'synchronous')]).toEqual([
    'wal',
    FULL,
  ]);
  await log.close();
});

test('a write lock that is never let go refuses appends, but not reads', async () => {
  const file = newFile();
  const log = await SqliteEventLog.open(file, { lockWaitMs: 20 });
  const holder = await Database.open(file, { synchronous: 'FULL' });
  holder.exec('BEGIN IMMEDIATE');
  await expect(log.append('s', NO_STREAM, [record()])).rejects.toMatchObject({
    kind: 'unavailable',
  });
  expect(await log.lastRevision('s')).toBe(NO_STREAM);
  holder.close();
  expect(await log.append('s', NO_STREAM, [record()])).toBe('appended');
  await log.close();
});

test('a full database refuses the whole append, and takes it once there is room', async () => {
  const log = await SqliteEventLog.open(newFile());
  log.database.exec(`PRAGMA max_page_count = ${pragma(log.database, 'page_count') + 1}`);
  const records = [record(), record(900_000)];
  await expect(log.append('s', NO_STREAM, records)).rejects.toMatchObject({
    kind: 'unavailable',
    message: 'SQLite failed: the disk is full.',
  });
  expect(await log.lastRevision('s')).toBe(NO_STREAM);
  log.database.exec('PRAGMA max_page_count = 1000');
  expect(await log.append('s', NO_STREAM, records)).toBe('appended');
  expect(pragma(log.database, 'integrity_check')).toBe('ok');
  await log.close();
});

test('a file from a newer release is refused', async () => {
  const file = newFile();
  const database = await Database.open(file, { synchronous: 'FULL' });
  database.exec(`PRAGMA user_version = ${STORAGE_FORMAT + 1}`);
  database.close();
  await expect(SqliteEventLog.open(file)).rejects.toThrow('Upgrade Anabranch');
});
