// The catalog's lists of data that has to be removed: that of deleted sessions, and that of writes that were cut short.

import { setImmediate as nextTurn } from 'node:timers/promises';
import { sessionStream, type LargeWrite } from '#session-store';
import * as table from './layout.js';
import { numberIn, shortName, sortable, type Deletion } from './layout.js';
import { rowsUnder } from './lists.js';
import type { CatalogView } from './rows.js';

const ROWS_PER_COMMIT = 1000;

/** Calls `purge` for each deleted session whose data may remain. If it returns true, removes the session's last rows. */
export async function purgeDeletions(
  view: CatalogView,
  purge: (key: string) => Promise<boolean>,
): Promise<void> {
  for await (const deletion of rowsUnder(view, table.purges.startingWith())) {
    if (!(await purge(table.purges.valueOf(deletion).key))) continue;
    const [stream, deletedAt] = table.purges.partsOf(deletion);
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
    // The deletion stays listed until the scrub has succeeded, so that a failed one is repeated.
    await view.rows.scrub();
    await view.rows.remove([deletion.key]);
    await nextTurn();
  }
}

/** Lists deletions in the order of the log. A `place` counts the events before it, and is valid for one build of the catalog. */
export async function deletionsAfter(
  { read }: CatalogView,
  place: number | undefined,
  limit: number,
): Promise<(Deletion & { place: number })[]> {
  const { deletions } = table;
  const after = place === undefined ? undefined : deletions.key(sortable(place));
  const rows = (await read([{ prefix: deletions.startingWith(), after, limit }])).flat();
  return rows.map((row) => ({
    ...deletions.valueOf(row),
    place: numberIn(deletions.partsOf(row)[0]),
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
