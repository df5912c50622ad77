// Converts a count of context items into `replaceLast`, which counts stored messages and cannot split a summary.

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

/** Whether the cut would undo a compaction. One that ends on an unanswered call needs the turn that follows it. */
async function undoesCompaction(
  { session }: Branch,
  history: History,
  start: number,
  first: string,
): Promise<boolean> {
  const before = lastTurnIn(history, start)?.entry;
  // Only a compaction can have a higher entry number than the message after it in a context.
  if (before === undefined || entryNumber(before) < entryNumber(first)) return false;
  const { through } = await session.entry(before);
  const { openToolCalls } = await session.context({ ref: through, maxTokens: 1 });
  return openToolCalls.length > 0;
}
