// Walks over long paths, oldest first, in slices. A caller holds one slice at a time, and may do other work between two.
// A slice covers a fixed number of entries, so it is empty if none of those has what the caller asked for.

import { atDepth, isOnPath } from '../common/chain.js';
import { Problem } from '../common/problem.js';
import {
  compactedMessages,
  compactedThrough,
  entryBeforeLast,
  messagesOf,
  type PlacedMessage,
} from '../history/context.js';
import {
  conversationBetween,
  newestInConversation,
  walkConversation,
} from '../history/conversation.js';
import { messagesAt, shownThrough } from '../history/edits.js';
import { entriesBetween, isShown, type Entry } from '../history/entry.js';
import { mapSlices, SLICE, slicesOf, type Slices } from './steps.js';

/** The entries after `base` up to `head`. */
export function* pathSlices(base: Entry | undefined, head: Entry): Slices<Entry> {
  for (let start = base; (start?.depth ?? -1) < head.depth;) {
    const end = atDepth(head, (start?.depth ?? -1) + SLICE) ?? head;
    yield entriesBetween(start, end);
    start = end;
  }
}

/** The entries of the conversation after `base` up to `head`. */
export function* conversationSlices(base: Entry | undefined, head: Entry): Slices<Entry> {
  for (let start = base?.depth ?? -1; start < head.depth; start += SLICE) {
    const end = newestInConversation(head, ({ depth }) => depth <= start + SLICE);
    yield end ? conversationBetween(atDepth(head, start), end) : [];
  }
}

/** The number of messages that are stored after the entry `after` on the path to `head`. */
export function storedAfter(after: Entry | undefined, head: Entry): number {
  if (after && !isOnPath(after, head)) {
    throw new Problem(
      'invalid_request',
      `"after" is ${after.id}, which is not on the path to ${head.id}. If the branch was rewound, read it again without "after".`,
    );
  }
  return head.path.storedMessages - (after?.path.storedMessages ?? 0);
}

/** The last `count` of the messages that are stored on the path to `head`. */
export function* storedSlices(head: Entry, count = Infinity): Slices<PlacedMessage> {
  const base = entryBeforeLast(head, count);
  // The first entry may have several messages, of which only the last are wanted.
  let extra = Math.max(0, head.path.storedMessages - (base?.path.storedMessages ?? 0) - count);
  for (const entries of pathSlices(base, head)) {
    yield messagesOf(entries).slice(extra);
    extra = 0;
  }
}

/** The messages that a model is sent from the entries after `base` up to `head`. */
export const shownSlices = (base: Entry | undefined, head: Entry): Slices<PlacedMessage> =>
  mapSlices(conversationSlices(base, head), (entries) =>
    messagesOf(entries, (entry) => messagesAt(head, entry).filter(isShown)),
  );

/** The messages of the context at `head`, from position `start` and up to, but without, position `end`. */
export function* contextSlices(head: Entry, start = 0, end = Infinity): Slices<PlacedMessage> {
  const opening = compactedMessages(head);
  yield* slicesOf(opening.slice(start, end));

  const floor = compactedThrough(head);
  const offset = opening.length - (floor ? shownThrough(head, floor) : 0);
  const lengthThrough = (entry: Entry): number => offset + shownThrough(head, entry);
  const base =
    start > opening.length
      ? newestInConversation(head, (entry) => lengthThrough(entry) <= start)
      : floor;
  let at = base ? lengthThrough(base) : opening.length;
  if (at >= end) return;
  for (const shown of shownSlices(base, head)) {
    yield shown.slice(Math.max(0, start - at), end - at);
    at += shown.length;
    if (at >= end) return;
  }
}

/** Finds the newest entry of the conversation at `head` that passes. */
export function lastInConversation(
  head: Entry,
  passes: (entry: Entry) => boolean,
): Entry | undefined {
  for (const entry of walkConversation(head)) if (passes(entry)) return entry;
  return undefined;
}
