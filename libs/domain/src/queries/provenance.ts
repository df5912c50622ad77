// Finds who wrote the messages in a context, and how each event moved its branch.

import { moveAt } from '../aggregate/branch.js';
import type { Session } from '../aggregate/session.js';
import { atDepth } from '../common/chain.js';
import type { Actor, EntryId } from '../events/common.js';
import { branchOf, type SessionEvent } from '../events/session-event.js';
import { shownBetween } from '../history/context.js';
import {
  commonAncestor,
  entriesBetween,
  isShown,
  originalOf,
  withAllCovered,
  type Entry,
} from '../history/entry.js';

export interface Authored {
  readonly actor: Actor;
  readonly branch: string;
  readonly entries: EntryId[];
}

/** Groups the messages that a summary stands for by author and branch, looking through earlier merges and compactions. */
export function authorsBehind(summary: Entry): Authored[] {
  const { compaction, covers = [] } = originalOf(summary);
  const direct = compaction
    ? shownBetween(undefined, compaction.through).map(({ entry }) => originalOf(entry))
    : covers;
  const kept = new Set(compaction?.kept);
  const authors = new Map<string, Authored>();
  for (const entry of new Set(withAllCovered(direct))) {
    if (entry.covers || kept.has(entry) || !entry.messages.some(isShown)) continue;
    const [{ actor }, { branch }] = [entry.stamp, entry];
    const name = JSON.stringify([actor, branch]);
    if (!authors.get(name)?.entries.push(entry.id))
      authors.set(name, { actor, branch, entries: [entry.id] });
  }
  return [...authors.values()];
}

export interface PathChange {
  readonly before: Entry | undefined;
  readonly head: Entry;
  /** The common ancestor of `before` and `head`. */
  readonly base: Entry;
}

export function pathChangeBy({ branches }: Session, event: SessionEvent): PathChange | undefined {
  const branch = branches.get(branchOf(event) ?? '');
  const move = branch && moveAt(branch, event.revision);
  if (move?.stamp.revision !== event.revision) return undefined;
  const [before, { head }] = [move.parent?.head, move];
  return { before, head, base: before ? commonAncestor(before, head) : head };
}

/** The last `most` entries after `base` up to `head`, oldest first. */
export function lastBetween(base: Entry, head: Entry, most: number): Entry[] {
  return entriesBetween(atDepth(head, Math.max(base.depth, head.depth - most)), head);
}
