import { randomUUID } from 'node:crypto';
import type { Database } from '#sqlite';
import { checkStorageFormat, LogError, STORAGE_FORMAT } from '../event-log.js';

// SQLite never reuses a `position` here, since truncation keeps each stream's last record, and so the highest position. `payload`
// is the last column, so that reading a header does not touch the payload's pages.
const SCHEMA = `
  CREATE TABLE origin (id TEXT NOT NULL) STRICT;
  CREATE TABLE streams (
    id INTEGER PRIMARY KEY,
    name TEXT NOT NULL UNIQUE
  ) STRICT;
  CREATE TABLE records (
    position INTEGER PRIMARY KEY,
    stream INTEGER NOT NULL,
    revision INTEGER NOT NULL,
    id BLOB NOT NULL,
    type TEXT NOT NULL,
    header TEXT NOT NULL,
    payload BLOB,
    UNIQUE (stream, revision)
  ) STRICT;
  PRAGMA user_version = ${STORAGE_FORMAT};
`;

export const OF_STREAM = 'stream = (SELECT id FROM streams WHERE name = ?)';

/** Creates the tables if the database is new, and returns the log's identity. */
export async function prepareSchema(database: Database): Promise<string> {
  const version = await database.whenUnlocked(() => database.schemaVersion());
  checkStorageFormat(version);
  if (version === 0) {
    await database.transaction(() => {
      // Another process may have created the tables in the meantime.
      if (database.schemaVersion() !== 0) return;
      database.exec(SCHEMA);
      database.sql('INSERT INTO origin VALUES (?)').run(randomUUID());
    });
  }
  const origin = await database.whenUnlocked(() =>
    database.sql<{ id: string }>('SELECT id FROM origin').get(),
  );
  if (!origin) throw new LogError('unreadable', 'Its table "origin" is empty.');
  return origin.id;
}

/**
 * Marks a log of format 1 as format 2, which has the same tables. It must be called in a transaction. The empty table
 * `unscrubbed` stays until what the deletions of format 1 left in the file has been removed.
 */
export function raiseFormat(database: Database): void {
  if (database.schemaVersion() >= STORAGE_FORMAT) return;
  database.exec(
    `CREATE TABLE unscrubbed (unused ANY) STRICT; PRAGMA user_version = ${STORAGE_FORMAT}`,
  );
}

/** Migrates a log of format 1, or finishes a migration that was cut short. */
export async function migrate(database: Database): Promise<void> {
  if ((await database.whenUnlocked(() => database.schemaVersion())) < STORAGE_FORMAT)
    await database.transaction(() => raiseFormat(database));
  const select = "SELECT 1 FROM sqlite_schema WHERE name = 'unscrubbed'";
  if (!(await database.whenUnlocked(() => database.sql<object>(select).get()))) return;
  await database.scrub();
  await database.transaction(() => database.exec('DROP TABLE IF EXISTS unscrubbed'));
}
