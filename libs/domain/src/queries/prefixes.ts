// A provider signs a model's reasoning together with all that the model was sent before it.

import { moveAt, type Branch } from '../aggregate/branch.js';
import type { Session } from '../aggregate/session.js';
import { newestWhere } from '../common/chain.js';
import type { PlacedMessage } from '../history/context.js';
import { isInConversation, lastShown } from '../history/conversation.js';
import { isUneditedSince } from '../history/edits.js';
import type { Entry } from '../history/entry.js';

/**
 * Whether the messages before this one, in the context at `head`, are those that its writer had.
 * The system prompt and the tools count too, but it takes their text to compare them.
 */
export function hasOriginalPrefix(
  session: Session,
  { entry }: PlacedMessage,
  head: Entry,
): boolean {
  const isInPlace =
    entry.kind === 'message' && entry.origin === undefined && isUneditedSince(entry, head);
  return (
    isInPlace &&
    entry.path.compacted === head.path.compacted &&
    writerHadFullContext(session, entry)
  );
}

/** Whether the entry came with the rewind before it. Then its writer knew what was taken back. */
function replacesLast(branch: Branch, { stamp }: Entry): boolean {
  const append = moveAt(branch, stamp.revision);
  const rewind = append && moveAt(branch, append.epoch);
  // The events of one command have one time.
  return rewind?.kind === 'replace' && rewind.stamp.time === stamp.time;
}

function writerHadFullContext({ branches }: Session, entry: Entry): boolean {
  if (entry.trimmed) return false;
  if (entry.seen === undefined) return true;
  const branch = branches.get(entry.branch);
  // A writer may have read the context before it forked.
  const read = branch && moveAt(branch, Math.max(entry.seen, branch.created.revision))?.head;
  const before = newestWhere(entry, ({ stamp }) => stamp.revision < entry.stamp.revision);
  if (!read || !before) return false;
  if (read.path.shownMessages !== before.path.shownMessages && !replacesLast(branch, entry))
    return false;

  const { compacted, state } = before.path;
  const last = lastShown(before);
  return (
    (!last || (isInConversation(last, read) && last.stamp.revision <= entry.seen)) &&
    isUneditedSince(read, before) &&
    compacted?.compaction === read.path.compacted?.compaction &&
    state?.prompted === read.path.state?.prompted
  );
}
