// Builds the summaries (title, first prompt and so on) that the SDK shows in a list of sessions. Every so often a stored
// line carries the summary so far, so only a branch's last lines are read, even after a fork or a restore.

import { foldSessionSummary, type SessionSummaryEntry } from '@anthropic-ai/claude-agent-sdk';
import type { Session } from '#client';
import { linesIn, mainEntries, sdkMetaIn, type Summary } from './lines.js';
import { branchesOf, sessionIdOf, unlessAbsent, type Location } from './locations.js';

export const LINES_BETWEEN_SUMMARIES = 16;

export async function summaryOf({ session, branch }: Location): Promise<Summary | undefined> {
  for (let last = 2 * LINES_BETWEEN_SUMMARIES; ; last *= 4) {
    const tail = await session.messages({ ref: branch, last });
    const through = tail.entries.at(-1);
    if (through === undefined) return undefined;
    const known = tail.meta
      .map((meta) => sdkMetaIn(meta)?.summary)
      .findLast((summary) => summary && tail.entries.includes(summary.through));
    if (!known && tail.entries.length >= last) continue;

    const entries = mainEntries(
      linesIn(tail, known && tail.entries.lastIndexOf(known.through) + 1),
    );
    const earlier = known?.data ? { sessionId: '', mtime: 0, data: known.data } : undefined;
    if (!earlier && entries.length === 0) return { through, data: null };
    const { data } = foldSessionSummary(earlier, { projectKey: '', sessionId: '' }, entries);
    return { through, data };
  }
}

/** Returns one summary for each branch of the session that can be resumed. */
export async function summariesIn(session: Session): Promise<SessionSummaryEntry[]> {
  const summaries: SessionSummaryEntry[] = [];
  for (const { name: branch, archived, updatedAt } of await branchesOf(session)) {
    const location = { session, branch };
    const data = archived ? undefined : (await summaryOf(location).catch(unlessAbsent))?.data;
    if (data)
      summaries.push({ sessionId: sessionIdOf(location), mtime: Date.parse(updatedAt), data });
  }
  return summaries;
}
