// The lines of a Claude Code log that are no messages, but that it needs when it resumes.

import {
  conversationBetween,
  entryBefore,
  isInConversation,
  isOwnLine,
  isShown,
  originalOf,
  storedMessages,
  type Entry,
  type PlacedMessage,
} from '#domain';
import { FORMAT } from './lines.js';

const isOfMainAgent = ({ entry, message: { format, line } }: PlacedMessage): boolean =>
  format === FORMAT && isOwnLine(entry) && !(line?.sidechain && entry.path.hasMainLine);

const hasOwnMessage = (entry: Entry): boolean => isOwnLine(entry) && entry.messages.some(isShown);

/** The bookkeeping that Claude Code wrote between a rewind and the first message after it. */
function* leadingTo({ parent, resumes }: Entry): Generator<Entry> {
  if (!resumes) return;
  for (let entry = parent; entry && !entry.resumes; entry = entry.parent) {
    if (entry.messages.some(isShown)) return;
    if (entry.anchor && entry.anchor.path.turn === resumes.path.turn) yield entry;
  }
}

/** The entries on Claude Code's chain of parents. Lines that attach to a turn older than its latest own message are left out. */
function chainTo(head: Entry): Set<Entry> {
  const chain = new Set<Entry>();
  let lastOwn: Entry | undefined;
  for (const entry of conversationBetween(undefined, head)) {
    for (const early of leadingTo(entry)) chain.add(early);
    if (!entry.anchor || entry.anchor.depth >= (lastOwn?.depth ?? 0)) chain.add(entry);
    if (hasOwnMessage(entry)) lastOwn = entry;
  }
  return chain;
}

/** The lines with an id from the last message up to `end`, placed at `copy`, and the entry of that message. */
function linesUpTo(end: Entry | undefined, copy: Entry): { after?: Entry; lines: PlacedMessage[] } {
  const lines: PlacedMessage[] = [];
  let entry = end;
  for (; entry && !entry.messages.some(isShown); entry = entryBefore(entry)) {
    const [message] = entry.messages;
    const { id, says } = message?.line ?? {};
    if (message && id !== undefined && says === undefined && isOfMainAgent({ entry, message }))
      lines.push({ entry: copy, message });
  }
  return { after: entry && originalOf(entry), lines: lines.reverse() };
}

/**
 * A verbatim merge copies only messages, so attachments are taken from beside the originals. Those
 * before a message belong to the one before it, and are left out if that one was.
 */
function attachedBefore(copy: Entry): PlacedMessage[] {
  const { after, lines } = linesUpTo(copy.origin && entryBefore(copy.origin), copy);
  return after && (copy.path.covered.has(after.id) || isInConversation(after, copy)) ? lines : [];
}

/** The attachments that a merge's source ends with. */
const attachedAfter = (copy: Entry): PlacedMessage[] =>
  (copy.origin ? (copy.merge?.sources ?? []) : [])
    .map((source) => linesUpTo(source, copy))
    .flatMap(({ after, lines }) => (after === copy.origin ? lines : []));

/**
 * The conversation after `from`, in the order of the path. Among its messages are the attachments,
 * which the model was sent too: without them, neither a prompt cache nor signed reasoning would match.
 * Lines that have no id, such as titles, hold for the whole log, and are taken from after `kept`.
 */
export function claudeCodeLines(
  head: Entry,
  { from, kept }: { from: Entry | undefined; kept?: Entry },
): PlacedMessage[] {
  const chain = chainTo(head);
  const conversation = new Set(conversationBetween(from, head));
  const isAfter = (start: Entry | undefined, { depth }: Entry): boolean =>
    depth > (start?.depth ?? -1);
  const seen = new Set<string>();
  const isNew = ({ message: { line } }: PlacedMessage): boolean => {
    if (line?.id === undefined) return true;
    if (seen.has(line.id)) return false;
    seen.add(line.id);
    return true;
  };
  return storedMessages(head, {}).flatMap((placed) => {
    const { entry, message } = placed;
    const { id, says } = message.line ?? {};
    const isRepeat = !isNew(placed);
    if (isShown(message)) {
      if (!conversation.has(entry)) return [];
      return [
        ...attachedBefore(entry).filter(isNew),
        placed,
        ...attachedAfter(entry).filter(isNew),
      ];
    }
    if (!isOfMainAgent(placed) || says !== undefined || isRepeat) return [];
    const isKept =
      id === undefined ? isAfter(kept, entry) : isAfter(from, entry) && chain.has(entry);
    return isKept ? placed : [];
  });
}
