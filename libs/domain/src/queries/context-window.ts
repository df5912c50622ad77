// Computes the context at a ref. Both the API and the cached windows in Redis are built with these functions.

import { moveAt, positionOf, type Position } from '../aggregate/branch.js';
import type { WithErasures } from '../aggregate/erased.js';
import type { Resolved } from '../aggregate/refs.js';
import { Problem, quote } from '../common/problem.js';
import type { EntryId } from '../events/common.js';
import {
  compactedThrough,
  contextOf,
  shownBetween,
  type PlacedMessage,
} from '../history/context.js';
import { lastShared, newestInConversation } from '../history/conversation.js';
import { firstDifferingEdit, shownThrough } from '../history/edits.js';
import { systemMessagesIn, type Entry } from '../history/entry.js';
import { listOpenCalls } from '../history/tool-calls.js';

/** The number of messages in the context at `head` that come from entries up to `end`, including the compaction's messages. */
function contextLength(head: Entry, end: Entry): number {
  const { kept = [], messages = [], through } = head.path.compacted?.compaction ?? {};
  const since = shownThrough(head, end) - (through ? shownThrough(head, through) : 0);
  return kept.flatMap(systemMessagesIn).length + messages.length + since;
}

/** The last entry up to which the contexts at `earlier` and `head` are identical. Both must start with the same compaction. */
function lastUnchangedEntry(earlier: Entry, head: Entry): Entry | undefined {
  const shared = lastShared(earlier, head);
  const edited = firstDifferingEdit(earlier, head);
  if (edited > shared.depth) return shared;
  const floor = compactedThrough(head);
  if (floor && edited <= floor.depth) return floor;
  return newestInConversation(shared, ({ depth }) => depth < edited);
}

export interface ContextChanges {
  /** The number of messages at the start of the earlier context that are unchanged. */
  readonly keep: number;
  /** The number of messages that follow the kept ones. */
  readonly added: number;
  messages(): PlacedMessage[];
}

/** The difference from the context at `earlier` to that at `head`. Without `earlier`, every message is added. */
export function contextChanges(earlier: Entry | undefined, head: Entry): ContextChanges {
  const startsAlike = earlier?.path.compacted === head.path.compacted;
  const base = earlier && startsAlike ? lastUnchangedEntry(earlier, head) : undefined;
  const keep = base ? contextLength(head, base) : 0;
  return {
    keep,
    added: contextLength(head, head) - keep,
    messages: () => (base ? shownBetween(base, head) : contextOf(head)),
  };
}

/**
 * The head of a branch at the `version` that a reader has cached. Returns undefined if the branch never had that
 * version, or had it at a different `time`, which happens after the log was restored from a backup.
 */
export function headAtVersion(
  { erasedAt = -1 }: WithErasures,
  { ref, at }: Resolved,
  version: number,
  time?: string,
): Entry | undefined {
  if (!at)
    throw new Problem('invalid_request', `"since" needs a branch, and ${quote(ref)} is not one.`);
  // A copy from before an erasure may have the old text. A branch that has not moved since was not affected by it.
  if (version < erasedAt && version !== at.branch.move.stamp.revision) return undefined;
  const move = moveAt(at.branch, version);
  const isSame = move?.stamp.revision === version && (time ?? move.stamp.time) === move.stamp.time;
  return isSame ? move.head : undefined;
}

/** The branch, head, version and epoch that a ref points to. Only `head` is set for a ref such as a checkpoint or an entry id. */
export type RefPosition = Position | { branch: null; head: EntryId; version: null; epoch: null };

export const positionOfRef = ({ entry, at }: Resolved): RefPosition =>
  at
    ? positionOf(at.branch, at.move)
    : { branch: null, head: entry.id, version: null, epoch: null };

/** The fields of a context other than its messages and its state. */
export type ContextFacts = RefPosition & {
  readonly versionTime: string | undefined;
  readonly tokens: number;
  readonly openToolCalls: ReturnType<typeof listOpenCalls>;
};

export const contextFacts = (resolved: Resolved): ContextFacts => ({
  ...positionOfRef(resolved),
  versionTime: resolved.at?.move.stamp.time,
  tokens: resolved.entry.path.tokens,
  openToolCalls: listOpenCalls(resolved.entry.path.openCalls),
});
