import { EVENT_TYPES, type EventType } from '#domain';
import type { CatalogView } from './catalog.js';
import { audit, numberIn, sortable, streams } from './layout.js';
import type { Row } from './rows.js';

/** Rows read at a time, of each type, when a filter may pass over most of them. */
const SCAN = 500;

export interface AuditFilter {
  readonly actor?: string;
  readonly type?: EventType;
  readonly branch?: string;
  readonly since?: number;
  readonly until?: number;
  /** The `place` of the last event of the page before. */
  readonly after?: string;
  readonly limit: number;
}

interface Found {
  readonly key: string;
  readonly revision: number;
  readonly place: string;
}

/** What follows the type in a row's key, so it puts rows of all types in order. */
const placeOf = (row: Row): string => row.key.slice(audit.key(audit.partsOf(row)[0]).length);

/** Which events match, oldest first. The events themselves are in the log. */
export async function auditTrail(view: CatalogView, filter: AuditFilter): Promise<Found[]> {
  const { actor, branch, since = 0, until = Infinity, limit } = filter;
  const prefixes = (filter.type ? [filter.type] : EVENT_TYPES).map((type) => audit.key(type));
  const perType = actor === undefined && branch === undefined ? limit : SCAN;
  const found: Found[] = [];
  let after = [filter.after ?? '', sortable(Math.max(0, since))].sort()[1] ?? '';

  while (found.length < limit) {
    const pages = await view.read(
      prefixes.map((prefix) => ({ prefix, after: prefix + after, limit: perType })),
    );
    // Beyond the earliest end of a full page, that type's rows are not known yet.
    const [horizon] = pages.flatMap((page) => page.slice(perType - 1).map(placeOf)).sort();
    const rows = pages
      .flat()
      .map((row) => ({ row, place: placeOf(row) }))
      .filter(({ place }) => horizon === undefined || place <= horizon)
      .sort((a, b) => (a.place < b.place ? -1 : 1));
    const inTime = rows.filter(({ row }) => numberIn(audit.partsOf(row)[1]) <= until);
    const matching = inTime.filter(({ row }) => {
      const [by, on, requester] = audit.valueOf(row);
      return (actor === undefined || actor === by || actor === requester) && (branch ?? on) === on;
    });

    const sessions = await view.read(matching.map(({ row }) => streams.one(audit.partsOf(row)[2])));
    for (const [at, { row, place }] of matching.entries()) {
      const session = sessions[at]?.map((stream) => streams.valueOf(stream))[0];
      const revision = numberIn(audit.partsOf(row)[3]);
      if (session && revision >= session.since) found.push({ key: session.key, revision, place });
    }
    if (horizon === undefined || inTime.length < rows.length) break;
    after = horizon;
  }
  return found.slice(0, limit);
}
