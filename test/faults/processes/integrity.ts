import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from '@jest/globals';
import { Database } from '#sqlite';

/** SQLite's own check, of the log, the catalog, the snapshots, and the search index if it has been started. */
export async function expectIntegrity(folder) {
  const names = readdirSync(folder).filter((file) => file.endsWith('.db'));
  expect(names.filter((name) => !name.startsWith('search-'))).toHaveLength(3);
  const verdicts = [];
  for (const name of names) {
    const database = await Database.open(join(folder, name), { synchronous: 'FULL' });
    verdicts.push(database.sql('PRAGMA integrity_check').get().integrity_check);
    database.close();
  }
  expect(verdicts).toEqual(names.map(() => 'ok'));
}
