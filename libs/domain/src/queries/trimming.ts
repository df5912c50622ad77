import type { Role } from '../events/message-facts.js';
import { isSummary, type PlacedMessage } from '../history/context.js';
import type { Entry } from '../history/entry.js';
import { sumOfTokens, tokensOfState } from '../history/tokens.js';
import { continuesTurn } from '../history/tool-calls.js';

export interface Trimmed {
  readonly kept: readonly PlacedMessage[];
  readonly dropped: readonly PlacedMessage[];
  readonly tokens: number;
}

/** A prompt or a reply, with the tool results and system messages that follow it. */
interface Turn {
  readonly isPrompt: boolean;
  readonly messages: PlacedMessage[];
  tokens: number;
}

function turnsOf(messages: readonly PlacedMessage[], scale: number): Turn[] {
  const turns: Turn[] = [];
  let lastSpeaker: Role | undefined;
  for (const placed of messages) {
    const { role, results, tokens, line } = placed.message;
    const isSameTurn = role === 'system' || results || continuesTurn(placed.message, lastSpeaker);
    let turn = turns.at(-1);
    if (!turn || !isSameTurn)
      turns.push((turn = { isPrompt: role === 'user' && !line?.aside, messages: [], tokens: 0 }));
    turn.messages.push(placed);
    turn.tokens += tokens * scale;
    if (role !== 'system') lastSpeaker = role;
  }
  return turns;
}

/** Finds the turn with the compaction's summary: the first turn that the compaction added or, if that is a prompt, its reply. */
function compactionSummaryIn(turns: readonly Turn[]): Turn | undefined {
  const [first, second] = turns.slice(0, 2).filter(({ messages }) => messages[0]?.entry.compaction);
  return first?.isPrompt && second && !second.isPrompt ? second : first;
}

/**
 * The turns of each summary, by priority: the compaction first, then merges from newest to oldest. A summary in an
 * assistant message includes the prompt before it, so that a context never starts with a reply.
 */
function summariesIn(turns: readonly Turn[]): Turn[][] {
  const ofCompaction = compactionSummaryIn(turns);
  const merges: Turn[][] = [];
  const compaction: Turn[][] = [];
  let prompt: Turn | undefined;
  for (const turn of turns) {
    const withPrompt = prompt && !turn.isPrompt ? [prompt, turn] : [turn];
    if (turn === ofCompaction) compaction.push(withPrompt);
    else if (turn.messages.some(isSummary)) merges.push(withPrompt);
    if (turn.isPrompt) prompt = turn;
  }
  return [...compaction, ...merges.reverse()];
}

/**
 * Drops the oldest turns of the context at `head`, so that the rest fits and starts with a prompt. If the last prompt
 * and its replies are too long, the oldest of those replies are dropped too. Summaries are kept in preference to other
 * turns. The leading system messages, the last prompt and the last turn are always kept.
 */
export function trim(head: Entry, context: readonly PlacedMessage[], maxTokens: number): Trimmed {
  const start = context.findIndex(({ message }) => message.role !== 'system');
  if (head.path.tokens <= maxTokens || start === -1)
    return { kept: context, dropped: [], tokens: head.path.tokens };

  // The estimates of the messages are scaled to add up to the context's size, which may be a provider's count.
  const estimate = sumOfTokens(context.map(({ message }) => message));
  const scale = head.path.tokens / (estimate + tokensOfState(head.path.state));
  const turns = turnsOf(context.slice(start), scale);
  const lastPrompt = turns.findLastIndex(({ isPrompt }) => isPrompt);
  const staying = new Set([...turns.slice(-1), ...turns.filter((_turn, at) => at === lastPrompt)]);
  const sizeOfOthers = (some: readonly Turn[]): number =>
    some.reduce((sum, turn) => sum + (staying.has(turn) ? 0 : turn.tokens), 0);

  let room = maxTokens - (head.path.tokens - sizeOfOthers(turns));
  for (const summary of summariesIn(turns)) {
    const size = sizeOfOthers(summary);
    if (size > room) continue;
    room -= size;
    for (const turn of summary) staying.add(turn);
  }

  let tokens = head.path.tokens;
  const gone = new Set<Turn>();
  for (const [at, turn] of turns.entries()) {
    if (tokens <= maxTokens && (turn.isPrompt || at > lastPrompt)) break;
    if (staying.has(turn)) continue;
    gone.add(turn);
    tokens -= turn.tokens;
  }

  const messagesWhere = (isGone: boolean): PlacedMessage[] =>
    turns.flatMap((turn) => (gone.has(turn) === isGone ? turn.messages : []));
  return {
    kept: [...context.slice(0, start), ...messagesWhere(false)],
    dropped: messagesWhere(true),
    tokens: Math.round(tokens),
  };
}
