import type { Role } from '../events/message-facts.js';
import {
  compactedMessages,
  compactedThrough,
  isBesideSummary,
  isSummary,
  type PlacedMessage,
} from '../history/context.js';
import { estimateThrough } from '../history/edits.js';
import type { Entry } from '../history/entry.js';
import { sumOfTokens, tokensAfter, tokensOfState } from '../history/tokens.js';
import { continuesTurn } from '../history/tool-calls.js';
import { contextSlices } from './slices.js';
import type { Slices, Steps } from './steps.js';

/** Positions in a context, from `start` and up to, but without, `end`. */
export interface Range {
  readonly start: number;
  readonly end: number;
}

export interface Trimmed {
  readonly kept: readonly Range[];
  /** The entry of the first message that was dropped, or undefined if none was. */
  readonly firstDropped: Entry | undefined;
  readonly tokens: number;
}

/** A prompt or a reply, with the tool results and system messages that follow it. */
interface Turn {
  readonly start: number;
  end: number;
  readonly entry: Entry;
  readonly isPrompt: boolean;
  hasSummary: boolean;
  /** The entry of the turn's first message that is not filler around a summary. */
  firstSaid: Entry | undefined;
  tokens: number;
}

/** The turns of a context, which start after its leading system messages. */
function* turnsOf(context: Slices<PlacedMessage>, scale: number): Slices<Turn> {
  let turn: Turn | undefined;
  let lastSpeaker: Role | undefined;
  let at = -1;
  for (const slice of context) {
    const ended: Turn[] = [];
    for (const placed of slice) {
      const { entry, message } = placed;
      const { role, results, tokens, line } = message;
      at++;
      if (!turn && role === 'system') continue;
      if (!turn || !(role === 'system' || results || continuesTurn(message, lastSpeaker))) {
        if (turn) ended.push(turn);
        const isPrompt = role === 'user' && !line?.aside;
        turn = {
          start: at,
          end: at,
          entry,
          isPrompt,
          hasSummary: false,
          firstSaid: undefined,
          tokens: 0,
        };
      }
      turn.end++;
      turn.tokens += tokens * scale;
      turn.hasSummary ||= isSummary(placed);
      if (!turn.firstSaid && !isBesideSummary(placed)) turn.firstSaid = entry;
      if (role !== 'system') lastSpeaker = role;
    }
    yield ended;
  }
  if (turn) yield [turn];
}

/** Finds the turn with the compaction's summary: the first turn that the compaction added or, if that is a prompt, its reply. */
function compactionSummaryIn(firstTwo: readonly Turn[]): Turn | undefined {
  const [first, second] = firstTwo.filter(({ entry }) => entry.compaction);
  return first?.isPrompt && second && !second.isPrompt ? second : first;
}

/** What must be known of all the turns before any can be dropped. */
interface Survey {
  readonly last: Turn;
  readonly lastPrompt: Turn | undefined;
  /** The size of all turns but those two. */
  readonly others: number;
  /**
   * The turns of each summary, by priority: the compaction first, then merges from newest to oldest. A summary in an
   * assistant message includes the prompt before it, so that a context never starts with a reply.
   */
  readonly summaries: readonly Turn[][];
}

function* surveyOf(turns: Slices<Turn>): Steps<Survey | undefined> {
  const firstTwo: Turn[] = [];
  const candidates = new Map<Turn, Turn[]>();
  let last: Turn | undefined;
  let lastPrompt: Turn | undefined;
  let [all, others] = [0, 0];
  for (const slice of turns) {
    for (const turn of slice) {
      all += last?.tokens ?? 0;
      if (turn.isPrompt) others = all;
      else if (last && !last.isPrompt) others += last.tokens;
      if (firstTwo.length < 2) firstTwo.push(turn);
      if (turn.hasSummary || firstTwo.includes(turn))
        candidates.set(turn, lastPrompt && !turn.isPrompt ? [lastPrompt, turn] : [turn]);
      if (turn.isPrompt) lastPrompt = turn;
      last = turn;
    }
    yield;
  }
  const ofCompaction = compactionSummaryIn(firstTwo);
  const merges = [...candidates.keys()].filter((turn) => turn.hasSummary && turn !== ofCompaction);
  const summaries = [...(ofCompaction ? [ofCompaction] : []), ...merges.reverse()].map(
    (turn) => candidates.get(turn) ?? [],
  );
  return last && { last, lastPrompt, others, summaries };
}

/** The start of each turn that must not be dropped. `room` is what the last prompt and the last turn leave for summaries. */
function stayingTurns({ last, lastPrompt = last, summaries }: Survey, room: number): Set<number> {
  const staying = new Set([last.start, lastPrompt.start]);
  let left = room;
  for (const summary of summaries) {
    const size = summary.reduce(
      (sum, turn) => sum + (staying.has(turn.start) ? 0 : turn.tokens),
      0,
    );
    if (size > left) continue;
    left -= size;
    for (const { start } of summary) staying.add(start);
  }
  return staying;
}

/** The sum of the estimates of the state and of each message in the context at `head`. */
export function estimateOfContext(head: Entry): number {
  const through = compactedThrough(head);
  const opening = sumOfTokens(compactedMessages(head).map(({ message }) => message));
  const rest = through ? tokensAfter(through, head) : estimateThrough(head, head);
  return opening + rest + tokensOfState(head.path.state);
}

export const untrimmed = ({ path: { tokens } }: Entry): Trimmed => ({
  kept: [{ start: 0, end: Infinity }],
  firstDropped: undefined,
  tokens,
});

/**
 * Drops the oldest turns of the context at `head`, so that the rest fits and starts with a prompt. If the last prompt
 * and its replies are too long, the oldest of those replies are dropped too. Summaries are kept in preference to other
 * turns. The leading system messages, the last prompt and the last turn are always kept.
 */
export function* trim(head: Entry, maxTokens: number): Steps<Trimmed> {
  let { tokens } = head.path;
  if (tokens <= maxTokens) return untrimmed(head);

  // The estimates of the messages are scaled to add up to the context's size, which may be a provider's count.
  const scale = tokens / estimateOfContext(head);
  const survey = yield* surveyOf(turnsOf(contextSlices(head), scale));
  if (!survey) return untrimmed(head);
  const staying = stayingTurns(survey, maxTokens - (tokens - survey.others));
  const lastPromptAt = survey.lastPrompt?.start ?? -1;

  const kept: Range[] = [];
  let start = 0;
  let first: Entry | undefined;
  let firstSaid: Entry | undefined;
  dropping: for (const slice of turnsOf(contextSlices(head), scale)) {
    for (const turn of slice) {
      if (tokens <= maxTokens && (turn.isPrompt || turn.start > lastPromptAt)) break dropping;
      if (staying.has(turn.start)) continue;
      if (turn.start > start) kept.push({ start, end: turn.start });
      start = turn.end;
      tokens -= turn.tokens;
      first ??= turn.entry;
      firstSaid ??= turn.firstSaid;
    }
    yield;
  }
  return {
    kept: [...kept, { start, end: Infinity }],
    // Filler shares its summary's entry, so naming that entry would wrongly say that the summary was dropped.
    firstDropped: firstSaid ?? first,
    tokens: Math.round(tokens),
  };
}

/** The messages of the context at `head` that are in the ranges. */
export function* keptSlices(head: Entry, ranges: readonly Range[]): Slices<PlacedMessage> {
  for (const { start, end } of ranges) yield* contextSlices(head, start, end);
}
