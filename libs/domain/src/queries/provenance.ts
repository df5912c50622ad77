// Who wrote what a context holds, and what each event did to a path.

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

/** The messages that a summary stands for, through every merge and compaction before it. */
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
  /** Where the two paths part. */
  readonly base: Entry;
}

export function pathChangeBy({ branches }: Session, event: SessionEvent): PathChange | undefined {
  const branch = branches.get(branchOf(event) ?? '');
  const move = branch && moveAt(branch, event.revision);
  if (move?.stamp.revision !== event.revision) return undefined;
  const [before, { head }] = [move.parent?.head, move];
  return { before, head, base: before ? commonAncestor(before, head) : head };
}

/** The newest entries after `base` up to `head`, oldest first. */
export function lastBetween(base: Entry, head: Entry, most: number): Entry[] {
  return entriesBetween(atDepth(head, Math.max(base.depth, head.depth - most)), head);
}
