import type { PageQuery } from '#contract';
import { Problem } from '#domain';

export interface Page<Item> {
  readonly items: Item[];
  readonly next: string | null;
}

export const badCursor = (): Problem =>
  new Problem(
    'invalid_request',
    '"cursor" is not from this list. Pass the "next" of its last page.',
  );

/** Parses the cursor of a list that is sorted by revision. */
export function revisionIn({ cursor }: PageQuery): number | undefined {
  if (cursor === undefined) return undefined;
  if (/^\d{1,15}$/.test(cursor)) return Number(cursor);
  throw badCursor();
}

/** Makes the cursor of a list that is sorted by strings. The strings must not contain line breaks. */
export const cursorOf = (...parts: string[]): string =>
  Buffer.from(parts.join('\n')).toString('base64url');

export function placeIn({ cursor }: PageQuery, length: 1): [string] | undefined;
export function placeIn({ cursor }: PageQuery, length: 2): [string, string] | undefined;
export function placeIn({ cursor }: PageQuery, length: number): string[] | undefined {
  if (!cursor) return undefined;
  const parts = Buffer.from(cursor, 'base64url').toString().split('\n');
  if (parts.length === length && cursorOf(...parts) === cursor) return parts;
  throw badCursor();
}

/** Returns the first `limit` items. It reads one more, to know whether there is a next page. */
export function pageOf<Item>(
  items: Iterable<Item>,
  limit: number,
  cursorAfter: (last: Item) => string | number,
): Page<Item> {
  const page: Item[] = [];
  for (const item of items) {
    const last = page.at(-1);
    if (last !== undefined && page.length === limit)
      return { items: page, next: String(cursorAfter(last)) };
    page.push(item);
  }
  return { items: page, next: null };
}

export function pageByRevision<Item>(
  items: Iterable<Item>,
  query: PageQuery,
  revisionOf: (item: Item) => number,
): Page<Item> {
  const after = revisionIn(query);
  const rest = [...items]
    .filter((item) => after === undefined || revisionOf(item) > after)
    .sort((a, b) => revisionOf(a) - revisionOf(b));
  return pageOf(rest, query.limit, revisionOf);
}
