// The SDK counts the items of a context. `replaceLast` counts what is stored on a path, and parts no summary.

import type { Branch } from '#client';
import { numberOf } from '../entry-number.js';
import { lastTurnIn, textsIn, type History } from './history.js';

export interface TakeBack {
  readonly replaceLast: number;
  /** Items that have to go with the rest though they are to stay, and so are written again. */
  readonly again: readonly string[];
}

/** How one append leaves just the first `keep` items of a context standing. */
export async function takeBack(branch: Branch, history: History, keep: number): Promise<TakeBack> {
  const { messages, head } = history;
  const first = messages[keep]?.entry;
  if (first === undefined) return { replaceLast: 0, again: [] };

  if (keep > 0) {
    const start = messages.findIndex(({ entry }) => entry === first);
    const { entries } = await branch.session.messages({ ref: head, after: `${first}~1` });
    const stored = new Set(entries);
    const reachesCompaction = messages.slice(start).some(({ entry }) => !stored.has(entry));
    if (!reachesCompaction && !(await undoesCompaction(branch, history, start, first)))
      return { replaceLast: entries.length, again: textsIn(history, start, keep) };
  }
  const { messageCount } = await branch.session.branch(branch.name);
  return { replaceLast: messageCount, again: textsIn(history, 0, keep) };
}

/** A compaction that ends on an unanswered call lasts only as long as the turn that abandoned the call. */
async function undoesCompaction(
  { session }: Branch,
  history: History,
  start: number,
  first: string,
): Promise<boolean> {
  const before = lastTurnIn(history, start)?.entry;
  // Only a compaction can be newer than what follows it in a context.
  if (before === undefined || numberOf(before) < numberOf(first)) return false;
  const { through } = await session.entry(before);
  const { openToolCalls } = await session.context({ ref: through, maxTokens: 1 });
  return openToolCalls.length > 0;
}
