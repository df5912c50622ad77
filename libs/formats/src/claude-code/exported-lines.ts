// Selects the lines to export for Claude Code, including attachments and metadata that it needs to resume.

import {
  allIn,
  conversationSlices,
  entryBefore,
  isInConversation,
  isOwnLine,
  isShown,
  mapSlices,
  originalOf,
  storedSlices,
  type Entry,
  type PlacedMessage,
  type Steps,
} from '#domain';
import { FORMAT } from './lines.js';

const isOfMainAgent = ({ entry, message: { format, line } }: PlacedMessage): boolean =>
  format === FORMAT && isOwnLine(entry) && !(line?.sidechain && entry.path.hasMainLine);

const hasOwnMessage = (entry: Entry): boolean => isOwnLine(entry) && entry.messages.some(isShown);

/** Yields the metadata lines that Claude Code wrote between a rewind and the first message after it. */
function* metadataAfterRewind({ parent, resumes }: Entry): Generator<Entry> {
  if (!resumes) return;
  for (let entry = parent; entry && !entry.resumes; entry = entry.parent) {
    if (entry.messages.some(isShown)) return;
    if (entry.anchor && entry.anchor.path.turn === resumes.path.turn) yield entry;
  }
}

/** Returns the conversation's entries up to `head`, without metadata that Claude Code attached to an already passed message. */
function* chainTo(head: Entry): Steps<Set<Entry>> {
  const chain = new Set<Entry>();
  let lastOwn: Entry | undefined;
  for (const entry of yield* allIn(conversationSlices(undefined, head))) {
    for (const early of metadataAfterRewind(entry)) chain.add(early);
    if (!entry.anchor || entry.anchor.depth >= (lastOwn?.depth ?? 0)) chain.add(entry);
    if (hasOwnMessage(entry)) lastOwn = entry;
    yield;
  }
  return chain;
}

/** Returns the attachment lines between `end` and the last message before it (`after`), assigned to the entry `copy`. */
function attachmentsUpTo(
  end: Entry | undefined,
  copy: Entry,
): { after?: Entry; lines: PlacedMessage[] } {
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
 * Returns the attachment lines that came just before a merged message on its source branch, since a merge copies only messages.
 * They belong to the preceding message, so none are returned if the target branch lacks that message.
 */
function attachedBefore(copy: Entry): PlacedMessage[] {
  const { after, lines } = attachmentsUpTo(copy.origin && entryBefore(copy.origin), copy);
  return after && (copy.path.covered.has(after.id) || isInConversation(after, copy)) ? lines : [];
}

/** If a merged message was the last on its source branch, returns the attachment lines that followed it there. */
const attachedAfter = (copy: Entry): PlacedMessage[] =>
  (copy.origin ? (copy.merge?.sources ?? []) : [])
    .map((source) => attachmentsUpTo(source, copy))
    .flatMap(({ after, lines }) => (after === copy.origin ? lines : []));

/**
 * Returns the transcript lines to export after the entry `from`, in order. Attachment lines are included because the model saw
 * them too, so the prompt cache and signed reasoning depend on them. Lines without an id, such as titles, apply to the whole
 * file, so they are included from the entry `kept` on.
 */
export function* claudeCodeLines(
  head: Entry,
  { from, kept }: { from: Entry | undefined; kept?: Entry },
): Steps<PlacedMessage[]> {
  const chain = yield* chainTo(head);
  const conversation = new Set(yield* allIn(conversationSlices(from, head)));
  const isAfter = (start: Entry | undefined, { depth }: Entry): boolean =>
    depth > (start?.depth ?? -1);
  const seen = new Set<string>();
  const isNew = ({ message: { line } }: PlacedMessage): boolean => {
    if (line?.id === undefined) return true;
    if (seen.has(line.id)) return false;
    seen.add(line.id);
    return true;
  };
  const linesFor = (placed: PlacedMessage): PlacedMessage[] => {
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
    return isKept ? [placed] : [];
  };
  return yield* allIn(mapSlices(storedSlices(head), (slice) => slice.flatMap(linesFor)));
}
