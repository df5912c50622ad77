import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from '@jest/globals';
import { Database } from '#sqlite';

/** SQLite's own check, of the log, the catalog, the search index and the snapshots. */
export async function expectIntegrity(folder) {
  const verdicts = [];
  for (const name of readdirSync(folder).filter((file) => file.endsWith('.db'))) {
    const database = await Database.open(join(folder, name), { synchronous: 'FULL' });
    verdicts.push(database.sql('PRAGMA integrity_check').get().integrity_check);
    database.close();
  }
  expect(verdicts).toEqual(['ok', 'ok', 'ok', 'ok']);
}
