// The lines of a Claude Code log that are no messages, but that it needs when it resumes.

import {
  conversationBetween,
  isOwnLine,
  isShown,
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
  return storedMessages(head, {}).filter((placed) => {
    const { entry, message } = placed;
    const { id, says } = message.line ?? {};
    const isRepeat = id !== undefined && seen.has(id);
    if (id !== undefined) seen.add(id);
    if (isShown(message)) return conversation.has(entry);
    if (!isOfMainAgent(placed) || says !== undefined || isRepeat) return false;
    return id === undefined ? isAfter(kept, entry) : isAfter(from, entry) && chain.has(entry);
  });
}
