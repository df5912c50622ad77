import type { EntryId } from '../events/common.js';
import type { MessageFacts } from '../events/message-facts.js';
import { entryBefore, isInConversation } from './conversation.js';
import { originalOf, type Entry } from './entry.js';
import {
  callsAnswered,
  callsAnsweredLate,
  NO_OPEN_CALLS,
  type OpenCall,
  type OpenCalls,
} from './tool-calls.js';

interface Exchange {
  readonly entries: Entry[];
  usable: boolean;
}

interface Unfinished {
  readonly exchange: Exchange;
  readonly firstCall: { readonly id: string; readonly entry: EntryId };
  readonly unanswered: Set<string>;
}

const callAt = (entry: EntryId, position: number): string => `${entry} ${position}`;

/**
 * Groups entries that must stay together: a turn's tool calls with their results, and reasoning with the next message. A
 * group is `usable` if it is complete. Any other entry, including a background call's late result, is a group of one.
 */
export function exchangesIn(entries: readonly Entry[]): Exchange[] {
  const exchanges: Exchange[] = [];
  let open: Unfinished | undefined;
  let reasoning: Exchange | undefined;

  for (const entry of entries) {
    const { role, within, leads } = entry.messages[0] ?? {};
    const calls = awaitedCallsIn(entry);
    const answers = answersIn(entry);
    if (open && (role === 'assistant' ? leavesOpen(entry, open) : areAwaited(answers, open))) {
      open.exchange.entries.push(entry);
    } else {
      // A new turn ends the unfinished group. A system message, or one that no model is sent, does not.
      if (role === 'assistant' || (role === 'user' && !within)) open = undefined;
      const follows = role === 'assistant' && isNextAfter(reasoning?.entries.at(-1), entry);
      const exchange: Exchange = follows && reasoning ? reasoning : { entries: [], usable: false };
      if (exchange !== reasoning) exchanges.push(exchange);
      exchange.entries.push(entry);
      exchange.usable =
        calls.length === 0 && answers.length === 0 && !hasStrayResult(entry) && !leads;
      reasoning = leads ? exchange : undefined;
      if (!calls[0]) continue;
      open = { exchange, firstCall: { id: calls[0].id, entry: entry.id }, unanswered: new Set() };
    }
    for (const { position } of calls) open.unanswered.add(callAt(entry.id, position));
    for (const call of answers) open.unanswered.delete(call);
    open.exchange.usable = open.unanswered.size === 0;
    if (open.exchange.usable) open = undefined;
  }
  return exchanges;
}

const isNextAfter = (earlier: Entry | undefined, entry: Entry): boolean =>
  earlier?.path.shownMessages === entry.path.shownMessages - 1 && isInConversation(earlier, entry);

/** Whether the first tool call of an unfinished group still awaits its result after this entry, so the turn goes on. */
function leavesOpen({ path }: Entry, { firstCall }: Unfinished): boolean {
  for (const { entry } of path.openCalls.awaited.get(firstCall.id)?.values() ?? [])
    if (entry === firstCall.entry) return true;
  return false;
}

/** Whether `answers` names only tool calls that still lack a result. Two merged branches may both answer the same call. */
function areAwaited(answers: readonly string[], { unanswered }: Unfinished): boolean {
  return answers.length > 0 && answers.every((call) => unanswered.has(call));
}

const openBefore = (entry: Entry): OpenCalls => entryBefore(entry)?.path.openCalls ?? NO_OPEN_CALLS;

const factsOf = ({ messages }: Entry): MessageFacts => messages[0] ?? { tokens: 0 };

function awaitedCallsIn(entry: Entry): { id: string; position: number }[] {
  const { calls = [], pending } = factsOf(entry);
  const notAwaited = new Set(pending);
  return calls.flatMap(({ id }, position) => (notAwaited.has(id) ? [] : { id, position }));
}

/** The tool calls that were blocking the conversation and that this entry answers, on the path where it was written. */
const answersIn = (entry: Entry): string[] =>
  callsAnswered(openBefore(entry), factsOf(entry)).map((call) => callAt(call.entry, call.position));

const hasStrayResult = (entry: Entry): boolean =>
  factsOf(entry).results?.some((id) => !openBefore(entry).pending.has(id)) ?? false;

/** The tool calls in earlier entries that this entry answers. */
export const callsAnsweredBy = (entry: Entry): OpenCall[] =>
  entry.messages.flatMap((message) =>
    callsAnswered(openBefore(entry), message).concat(callsAnsweredLate(openBefore(entry), message)),
  );

/** Maps call id to tool name for the background calls that this entry answers, as a summary may have replaced those calls. */
export function lateResultsIn(entry: Entry): Map<string, string> | undefined {
  const calls = callsAnsweredLate(openBefore(originalOf(entry)), factsOf(entry));
  return calls.length > 0 ? new Map(calls.map(({ id, name }) => [id, name])) : undefined;
}
