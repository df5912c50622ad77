import { createHash } from 'node:crypto';
import { Injectable } from '@nestjs/common';
import { LRUCache } from 'lru-cache';
import pLimit from 'p-limit';
import {
  LIMITS,
  unmergedBranches,
  unmergedWork,
  type Branch,
  type Entry,
  type Session,
} from '#domain';
import { estimateText } from '#formats';
import { runSteps } from '#session-store';
import { summarize, type Summary, type SummaryRequest } from '#summarizer';
import { MOST_READ } from '../summaries/reading-budget.js';
import { SummaryInputReader } from '../summaries/summary-input.js';
import { DIGEST_TOKENS } from '../summaries/summary-writer.js';

const CACHED_CHARACTERS = 8_000_000;
/** Each summary that is being made holds its input in memory. */
const MADE_AT_ONCE = 4;

/**
 * The most unmerged messages to list. A cut here could part a call from its result, so this is more than a summary reads: the
 * code that reads the messages then makes the cut, and keeps the two together.
 */
const MOST_UNMERGED = 1.5 * MOST_READ.messages;

const UNMERGED_TOKENS = { base: 300, perBranch: 100, most: 3000, least: 100 };

/** The token budget for a summary of unmerged branches. It is halved until it fits `room`, so that few sizes get cached. */
function unmergedBudget(branches: number, room: number): number | undefined {
  const { base, perBranch, most, least } = UNMERGED_TOKENS;
  let budget = Math.min(base + perBranch * branches, most);
  while (budget > room && budget >= least) budget = Math.floor(budget / 2);
  return budget >= least ? budget : undefined;
}

function notCovered(branches: number): string {
  if (branches === 0) return '';
  const subject = branches === 1 ? '1 older branch is' : `${branches} older branches are`;
  return `\n${subject} not merged either, and not covered here.`;
}

/** Makes extractive summaries for queries. It never calls a model, which would be slow and cost money at every read. */
@Injectable()
export class ExtractiveSummaries {
  /** Recent summaries are kept, because making one reads and parses all the messages that it covers. */
  private readonly cache = new LRUCache<string, Summary>({
    maxSize: CACHED_CHARACTERS,
    sizeCalculation: (summary) => JSON.stringify(summary).length,
  });
  private readonly beingMade = new Map<string, Promise<Summary>>();
  private readonly limit = pLimit(MADE_AT_ONCE);

  constructor(private readonly reader: SummaryInputReader) {}

  /** Returns a summary to use in place of a digest or notes that have not been written. */
  of(
    session: Session,
    purpose: 'digest' | 'notes',
    branch: string,
    entry: Entry,
  ): Promise<Summary> {
    return this.cached(session, [purpose, branch, entry.id, session.last], async () => {
      const input = await (purpose === 'digest'
        ? this.reader.ofDigest(session, branch, entry)
        : this.reader.ofContext(session, branch, entry));
      return { ...input, purpose, maxTokens: DIGEST_TOKENS };
    });
  }

  /**
   * Summarises the work of other branches that `branch` lacks. Returns null if there is none, or too little room.
   * This text is never stored in a digest or notes, because a branch-scoped token may read those.
   */
  async ofUnmerged(session: Session, branch: Branch, room = Infinity): Promise<string | null> {
    const all = unmergedBranches(session, branch);
    const covered = all.slice(0, LIMITS.sourcesPerMerge);
    const ending = notCovered(all.length - covered.length);
    const maxTokens = unmergedBudget(covered.length, room - estimateText(ending));
    if (covered.length === 0 || maxTokens === undefined) return null;

    const heads = covered.map(({ move }) => move.head);
    const work = await runSteps(unmergedWork(session, branch.move.head, heads, MOST_UNMERGED));
    // The inputs leave out the session's revision, so that the cached summary survives writes to the target branch.
    const inputs = [
      covered.map(({ name, title, move }) => [name, title, move.head.id, move.head.stamp]),
      work.entries.map(({ id }) => id),
      work.skipped,
      maxTokens,
    ];
    const { text } = await this.cached(session, inputs, async () => ({
      ...(await this.reader.ofUnmerged(session, branch.move.head, covered, work)),
      purpose: 'unmerged',
      maxTokens,
    }));
    return text + ending;
  }

  /**
   * `inputs` become the cache key, and must include the `Stamp` of an entry. Without its revision and time, a session
   * could get the summary of a deleted one with the same key, or of the history that a restored backup replaced.
   */
  private async cached(
    { key, confinedTo, erasedAt }: Session,
    inputs: readonly unknown[],
    request: () => Promise<SummaryRequest>,
  ): Promise<Summary> {
    const name = createHash('sha256')
      .update(JSON.stringify([key, confinedTo, erasedAt, inputs]))
      .digest('hex');
    const known = this.cache.get(name) ?? this.beingMade.get(name);
    if (known) return known;

    const { signal } = new AbortController();
    const making = this.limit(async () => summarize(undefined, await request(), { signal }));
    this.beingMade.set(name, making);
    try {
      // A summary's strings may be slices, which keep whole messages in memory. Those of a clone are not.
      this.cache.set(name, structuredClone(await making));
      return await making;
    } finally {
      this.beingMade.delete(name);
    }
  }
}
