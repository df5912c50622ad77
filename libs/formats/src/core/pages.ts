// A transcript may be far larger than memory, so it is read and written a page at a time.

import type { PlacedMessage } from '#domain';

/** The size of one batch of transcript lines. A batch this small usually fits in a single record of the event log. */
const PAGE_BYTES = 384 * 1024;
const PAGE_MESSAGES = 1000;

export const isFullPage = (messages: number, bytes: number): boolean =>
  messages >= PAGE_MESSAGES || bytes >= PAGE_BYTES;

function firstPage(all: readonly PlacedMessage[], start: number): PlacedMessage[] {
  let [end, bytes] = [start, 0];
  while (end < all.length && !isFullPage(end - start, bytes)) {
    const { body, layout } = all[end++]?.message ?? {};
    bytes += (body?.bytes ?? 0) + (layout?.before?.bytes ?? 0);
  }
  return all.slice(start, end);
}

export function* pagesOf(all: readonly PlacedMessage[]): Generator<PlacedMessage[]> {
  for (let start = 0; start < all.length;) {
    const page = firstPage(all, start);
    start += page.length;
    yield page;
  }
}
