// A conversation as a transcript for people: entries numbered from 0, without the metadata lines of imported files.

import type { EntryId } from '../events/common.js';
import { compactedThrough } from '../history/context.js';
import { entryAfter, newestInConversation } from '../history/conversation.js';
import { readableThrough } from '../history/edits.js';
import type { Entry } from '../history/entry.js';
import { callsAnsweredBy } from '../history/exchanges.js';
import type { Slices } from './steps.js';

/** Each of a transcript's entries takes a search, so its slices are shorter than others. */
const ENTRIES_AT_ONCE = 100;

/** Yields `limit` entries of the transcript from position `start`. Each is found in O(log n), whatever metadata precedes it. */
export function* readableFrom(head: Entry, start: number, limit: number): Slices<Entry> {
  const end = Math.min(start + limit, readableThrough(head, head));
  for (let first = start; first < end; first += ENTRIES_AT_ONCE) {
    yield Array.from({ length: Math.min(ENTRIES_AT_ONCE, end - first) }, (_, at) => {
      const before = newestInConversation(
        head,
        (entry) => readableThrough(head, entry) <= first + at,
      );
      return before && entryAfter(before, head);
    }).filter((entry) => entry !== undefined);
  }
}

/** Whether a compaction has replaced this entry in the context at `head`. */
export function isCompactedAt(head: Entry, entry: Entry): boolean {
  const { compacted } = head.path;
  if (entry.compaction) return entry !== compacted;
  const isCovered = entry.depth <= (compactedThrough(head)?.depth ?? -1);
  return isCovered && entry.kind !== 'state' && !compacted?.compaction?.kept.includes(entry);
}

/** Maps the id of each tool call that this entry answers to the entry that made the call. */
export const callersOf = (entry: Entry): Map<string, EntryId> =>
  new Map(callsAnsweredBy(entry).map((call) => [call.id, call.entry]));
