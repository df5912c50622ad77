// Works out how to remove the last items of a context with `replaceLast`, the number of stored messages that an append
// replaces. The counts differ when the context contains a summary.

import type { Branch } from '#client';
import { entryNumber } from '../entry-number.js';
import { lastTurnIn, textsIn, type History } from './history.js';

interface Cut {
  readonly replaceLast: number;
  /** Items that must be kept but that `replaceLast` removes along with the rest, so they are written again. */
  readonly rewritten: readonly string[];
}

/** Plans one append that leaves only the first `keep` items of the context. */
export async function planCut(branch: Branch, history: History, keep: number): Promise<Cut> {
  const { messages, head } = history;
  const first = messages[keep]?.entry;
  if (first === undefined) return { replaceLast: 0, rewritten: [] };

  if (keep > 0) {
    const start = messages.findIndex(({ entry }) => entry === first);
    const { entries } = await branch.session.messages({ ref: head, after: `${first}~1` });
    const stored = new Set(entries);
    const reachesCompaction = messages.slice(start).some(({ entry }) => !stored.has(entry));
    if (!reachesCompaction && !(await undoesCompaction(branch, history, start, first)))
      return { replaceLast: entries.length, rewritten: textsIn(history, start, keep) };
  }
  const { messageCount } = await branch.session.branch(branch.name);
  return { replaceLast: messageCount, rewritten: textsIn(history, 0, keep) };
}

/** Whether removing the items from `start` on would also undo the compaction before them, which ended on an open tool call. */
async function undoesCompaction(
  { session }: Branch,
  history: History,
  start: number,
  first: string,
): Promise<boolean> {
  const before = lastTurnIn(history, start)?.entry;
  // Return false unless `before` is a compaction, the only entry that can be newer than the message that follows it.
  if (before === undefined || entryNumber(before) < entryNumber(first)) return false;
  const { through } = await session.entry(before);
  const { openToolCalls } = await session.context({ ref: through, maxTokens: 1 });
  return openToolCalls.length > 0;
}
