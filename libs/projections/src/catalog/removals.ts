// The catalog's lists of data that has to be removed: that of deletions and erasures, and that of writes that were cut short.

import { setImmediate as nextTurn } from 'node:timers/promises';
import { sessionStream, type LargeWrite } from '#session-store';
import * as table from './layout.js';
import { numberIn, shortName, sortable, type Purge, type Removal } from './layout.js';
import { rowsUnder } from './lists.js';
import type { CatalogView } from './rows.js';

const ROWS_PER_COMMIT = 1000;

/** Calls `purge` for each deletion or erasure whose data may remain. If it returns true, clears the catalog of that data too. */
export async function purgeRemovals(
  view: CatalogView,
  purge: (removal: Purge) => Promise<boolean>,
): Promise<void> {
  for await (const row of rowsUnder(view, table.purges.startingWith())) {
    const removal = table.purges.valueOf(row);
    if (!(await purge(removal))) continue;
    if (removal.appliedAt === undefined) await removeAuditRows(view, ...table.purges.partsOf(row));
    // The row stays until the scrub has succeeded, so that a failed one is repeated.
    await view.rows.scrub();
    await view.rows.remove([row.key]);
    await nextTurn();
  }
}

async function removeAuditRows(
  view: CatalogView,
  stream: string,
  deletedAt: string,
): Promise<void> {
  const keys: string[] = [];
  for await (const row of rowsUnder(view, table.auditByStream.key(stream))) {
    const [, revision] = table.auditByStream.partsOf(row);
    if (revision >= deletedAt) break;
    keys.push(row.key, table.audit.key(...table.auditByStream.valueOf(row), stream, revision));
    if (keys.length < ROWS_PER_COMMIT) continue;
    await view.rows.remove(keys.splice(0));
    await nextTurn();
  }
  await view.rows.remove(keys);
}

/** Lists deletions and erasures in the log's order. A `place` counts the events before one, in one build of the catalog. */
export async function removalsAfter(
  { read }: CatalogView,
  place: number | undefined,
  limit: number,
): Promise<(Removal & { place: number })[]> {
  const { removals } = table;
  const after = place === undefined ? undefined : removals.key(sortable(place));
  const rows = (await read([{ prefix: removals.startingWith(), after, limit }])).flat();
  return rows.map((row) => ({
    ...removals.valueOf(row),
    place: numberIn(removals.partsOf(row)[0]),
  }));
}

/**
 * Goes through the large writes that began before `time`, and calls `remove` for each one that belongs to no existing
 * session. Deleting the session would remove the chunks of any other. A write is forgotten unless `remove` returns false.
 */
export async function removeAbandonedWrites(
  view: CatalogView,
  time: number,
  remove: (write: LargeWrite) => Promise<boolean>,
): Promise<void> {
  for await (const row of rowsUnder(view, table.largeWrites.startingWith(), { limit: 100 })) {
    const write = table.largeWrites.valueOf(row);
    if (write.time >= time) return;
    const [[session] = [], [stream] = []] = await view.read([
      table.sessions.one(write.key),
      table.streams.one(shortName(sessionStream(write.key))),
    ]);
    const hasSession =
      session && stream && table.streams.valueOf(stream).incarnation === write.incarnation;
    if (hasSession || (await remove(write))) await view.rows.remove([row.key]);
    await nextTurn();
  }
}
