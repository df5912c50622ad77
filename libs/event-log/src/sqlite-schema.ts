import type { Database } from '#sqlite';
import { LogError } from './event-log.js';

const SCHEMA_VERSION = 1;

// A position is never used twice: the newest record is its stream's last, which is never removed.
// The payload comes last in its row, so that reading a header does not touch the payload's pages.
const SCHEMA = `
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
  PRAGMA user_version = ${SCHEMA_VERSION};
`;

export async function prepareSchema(database: Database): Promise<void> {
  const version = await database.whenUnlocked(() => database.schemaVersion());
  if (version > SCHEMA_VERSION) {
    throw new LogError(
      'unreadable',
      `It has storage format ${version}, and this Anabranch reads up to ${SCHEMA_VERSION}. Upgrade Anabranch.`,
    );
  }
  if (version === SCHEMA_VERSION) return;
  await database.transaction(() => {
    // Another process may have got there first.
    if (database.schemaVersion() === 0) database.exec(SCHEMA);
  });
}
