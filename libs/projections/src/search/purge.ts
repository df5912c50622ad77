// Removes from the index's files the words of deleted sessions and of erased texts, in short transactions.

import { setImmediate as nextTurn } from 'node:timers/promises';
import type { Database } from '#sqlite';
import { progressIn, shardsIn, tableOf, type IndexFile } from './index-file.js';
import { removeTexts } from './tables.js';

const ROWS_PER_COMMIT = 500;
const PAGES_PER_COMMIT = 64;

/** Removes some rows of a deleted session. Returns false if there were none left. */
function removeDeletedRows(database: Database): boolean {
  const deleted = database.sql<{ id: number }>('SELECT id FROM sessions WHERE key IS NULL').get();
  if (!deleted) return false;
  const texts = database
    .sql<{ id: number }>('SELECT id FROM texts WHERE session = ? LIMIT ?')
    .all(deleted.id, ROWS_PER_COMMIT);
  removeTexts(database, texts);
  if (texts.length === ROWS_PER_COMMIT) return true;
  for (const table of ['copies', 'calls'])
    database.sql(`DELETE FROM ${table} WHERE session = ?`).run(deleted.id);
  database.sql('DELETE FROM sessions WHERE id = ?').run(deleted.id);
  return true;
}

/** FTS5 keeps a deleted row's terms, and lists the row on a tombstone page. Those pages have the ids from 2^53 on. */
const hasTombstones = (database: Database, shard: number): boolean =>
  database.sql<object>(`SELECT 1 FROM ${tableOf(shard)}_data WHERE id >= 1 << 53`).get() !==
  undefined;

/** Merges some pages of a shard's segments. A negative number starts a merge of them all. Returns false if there was no work. */
function merge(database: Database, shard: number, pages: number): boolean {
  const changes = database.sql<{ total: number }>('SELECT total_changes() AS total');
  const [table, before] = [tableOf(shard), changes.get()?.total ?? 0];
  database.exec(`INSERT INTO ${table} (${table}, rank) VALUES ('merge', ${pages})`);
  return (changes.get()?.total ?? 0) - before > 1;
}

/** Rewrites a shard as one segment, which leaves out deleted rows and is the fastest to search. */
export async function rewriteShard(
  file: IndexFile,
  shard: number,
  pause: () => Promise<void> = nextTurn,
): Promise<void> {
  let pages = -PAGES_PER_COMMIT;
  for (; await file.write((database) => merge(database, shard, pages)); pages = PAGES_PER_COMMIT)
    await pause();
}

/** Purges every deletion and erasure that the index has read from the log. */
export async function purge(file: IndexFile): Promise<void> {
  const { removals, purged } = await file.read(progressIn);
  if (purged >= removals) return;
  while (await file.write(removeDeletedRows)) await nextTurn();
  for (const shard of await file.read(shardsIn)) {
    while (await file.read((database) => hasTombstones(database, shard))) {
      await rewriteShard(file, shard);
      await nextTurn();
    }
  }
  await file.scrub();
  await file.write((database) =>
    database.sql('UPDATE progress SET purged = max(purged, ?)').run(removals),
  );
}
