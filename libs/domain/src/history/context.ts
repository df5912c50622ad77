import { isSameBody } from '../common/bodies.js';
import { newestWhere } from '../common/chain.js';
import { conversationBetween, isInConversation } from './conversation.js';
import { messagesAt } from './edits.js';
import { isShown, systemMessagesIn, type Entry, type Message } from './entry.js';

export interface PlacedMessage {
  readonly entry: Entry;
  readonly message: Message;
}

/** Whether this message contains the summary of a merge or a compaction. */
export const isSummary = ({ entry, message }: PlacedMessage): boolean =>
  entry.kind === 'merge'
    ? message.role === 'assistant'
    : isSameBody(message.body, entry.compaction?.summary?.body);

/** Whether this is a short filler message before or after a summary, added only to keep user and assistant alternating. */
export const isBesideSummary = (placed: PlacedMessage): boolean =>
  (placed.entry.kind === 'merge' || placed.entry.compaction?.summary !== undefined) &&
  !isSummary(placed);

export function messagesOf(
  entries: readonly Entry[],
  messagesIn: (entry: Entry) => readonly Message[] = ({ messages }) => messages,
): PlacedMessage[] {
  const placed: PlacedMessage[] = [];
  for (const entry of entries)
    for (const message of messagesIn(entry)) placed.push({ entry, message });
  return placed;
}

/** The last entry that the latest compaction replaces, or undefined if the path has no compaction. */
export const compactedThrough = ({ path }: Entry): Entry | undefined =>
  path.compacted?.compaction?.through;

/** The messages that the latest compaction puts at the start of the context. */
export function compactedMessages({ path: { compacted: entry } }: Entry): PlacedMessage[] {
  if (!entry?.compaction) return [];
  const { kept, messages } = entry.compaction;
  return [
    ...kept.flatMap((origin) =>
      systemMessagesIn(origin).map((message) => ({ entry: origin, message })),
    ),
    ...messages.map((message) => ({ entry, message })),
  ];
}

/** The messages that a model is sent from the entries after `base` up to `end`, as edited on the path to `head`. */
export function shownBetween(base: Entry | undefined, end: Entry, head = end): PlacedMessage[] {
  const placed = messagesOf(conversationBetween(base, end), (entry) => messagesAt(head, entry));
  return placed.filter(({ message }) => isShown(message));
}

/** Whether `head` continues from `earlier` without adding, removing or editing any message for a model. */
export const hasSameMessages = (earlier: Entry, head: Entry): boolean =>
  earlier.path.shownMessages === head.path.shownMessages &&
  earlier.path.edits === head.path.edits &&
  isInConversation(earlier, head);

/** The messages of the context at `head`, up to the entry `end`. */
export function contextOf(head: Entry, end = head): PlacedMessage[] {
  return [...compactedMessages(head), ...shownBetween(compactedThrough(head), end, head)];
}

/** The newest entry on the path that leaves at least `count` messages after it, or the root. */
export function entryBeforeLast(head: Entry, count: number): Entry | undefined {
  const limit = Math.max(0, head.path.storedMessages - count);
  return newestWhere(head, ({ path }) => path.storedMessages <= limit);
}
