// Selects the summariser's input for a merge: each source's new messages, and earlier ones that describe the task.

import { entryWithId, type Session } from '../aggregate/session.js';
import { bodyKey } from '../common/bodies.js';
import type { PinnedRef } from '../events/common.js';
import {
  compactedMessages,
  compactedThrough,
  isBesideSummary,
  isSummary,
  messagesOf,
  shownBetween,
  type PlacedMessage,
} from '../history/context.js';
import { lastShared } from '../history/conversation.js';
import { originalOf, type Entry } from '../history/entry.js';
import { messagesAsMerged, placeOf } from './coverage.js';
import { containsEntry } from './merged-through.js';

/** Limits on how many messages from before each merged branch's fork the summariser reads, as all may not fit its model. */
const BEFORE_FORK = { firstPrompts: 3, lastPrompts: 8, summaries: 3 };

export interface MergeThread {
  /** The name of the merged branch, or the ref that the caller gave if several sources are on that branch. */
  readonly name: string;
  readonly branch: string;
  readonly messages: readonly PlacedMessage[];
}

/**
 * Groups the entries in `covers` by the merge source that they come from, in the order of the sources. An entry that
 * several sources share is assigned to the source on whose branch it was written, or else to the first.
 */
export function threadsOfMerge(
  session: Session,
  refs: readonly PinnedRef[],
  covers: readonly Entry[],
): MergeThread[] {
  const sources = refs.map(({ ref, entry, branch }) => {
    const head = entryWithId(session, entry);
    return { ref, head, branch: branch ?? head.branch, depths: new Map<Entry, number>() };
  });
  for (const entry of covers) {
    const authors = sources.filter(({ branch }) => branch === entry.branch);
    for (const { head, depths } of [...authors, ...sources]) {
      const place = placeOf(entry, head);
      if (!place) continue;
      depths.set(entry, place.depth);
      break;
    }
  }

  const heads = sources.map(({ head }) => head);
  const contributing = sources.filter(({ depths }) => depths.size > 0);
  return contributing.map(({ ref, branch, depths }) => {
    const entries = [...depths].sort(([, a], [, b]) => a - b).map(([entry]) => entry);
    const isShared = contributing.filter((other) => other.branch === branch).length > 1;
    const messages = messagesOf(entries, (entry) => messagesAsMerged(entry, heads));
    return { name: isShared ? ref : branch, branch, messages };
  });
}

const isOrdinaryMessage = (placed: PlacedMessage): boolean =>
  !isSummary(placed) && !isBesideSummary(placed) && !placed.message.line?.aside;

const isPrompt = ({ message: { role, results, line } }: PlacedMessage): boolean =>
  role === 'user' && !results && line?.poll !== 'prompt';

const isReply = ({ message: { role, calls, leads } }: PlacedMessage): boolean =>
  role === 'assistant' && !calls && !leads;

function taskIn(messages: readonly PlacedMessage[]): PlacedMessage[] {
  const spoken = messages.filter(isOrdinaryMessage);
  const prompts = spoken.filter(isPrompt);
  const summaries = messages.filter(isSummary);
  const picked = new Set([
    ...prompts.slice(0, BEFORE_FORK.firstPrompts),
    ...prompts.slice(-BEFORE_FORK.lastPrompts),
    ...summaries.filter(({ entry }) => entry.compaction),
    ...summaries.slice(-BEFORE_FORK.summaries),
    spoken.findLast(isReply),
  ]);
  return messages.filter((placed) => picked.has(placed));
}

/**
 * The messages that describe the sources' task, oldest first: the first and last prompts, the summaries and the last
 * reply before each source forked from the target. Messages that were merged earlier count as before the fork.
 */
export function beforeFork(target: Entry, sources: readonly Entry[]): PlacedMessage[] {
  const atFork = new Map<Entry, PlacedMessage[]>();
  const picked = sources.flatMap((source) => {
    const fork = lastShared(source, target);
    const shared =
      atFork.get(fork) ??
      taskIn([...compactedMessages(fork), ...shownBetween(compactedThrough(fork), fork, target)]);
    atFork.set(fork, shared);
    const merged = shownBetween(fork, source).filter(({ entry }) =>
      containsEntry(target, originalOf(entry)),
    );
    return taskIn([...shared, ...merged]);
  });
  // A compaction's summary is sorted at the position of the messages that it replaces.
  const depthOf = ({ entry }: PlacedMessage): number => (entry.compaction?.through ?? entry).depth;
  const distinct = new Map(picked.map((placed) => [bodyKey(placed.message.body), placed]));
  return [...distinct.values()].sort((a, b) => depthOf(a) - depthOf(b));
}
