import { entryBefore, isInConversation } from './conversation.js';
import type { Entry } from './entry.js';
import type { EntryId } from './events.js';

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
 * Groups a turn's calls with their results, and reasoning with what it leads to. A group is usable if
 * it is whole. Other entries stand alone.
 */
export function exchangesIn(entries: readonly Entry[]): Exchange[] {
  const exchanges: Exchange[] = [];
  let open: Unfinished | undefined;
  let reasoning: Exchange | undefined;

  for (const entry of entries) {
    const { role, calls = [], results = [], within, leads } = entry.messages[0] ?? {};
    const answers = answersIn(entry);
    if (open && (role === 'assistant' ? leavesOpen(entry, open) : areAwaited(answers, open))) {
      open.exchange.entries.push(entry);
    } else {
      // What is no turn (a system or opaque message) does not end the exchange that it interrupts.
      if (role === 'assistant' || (role === 'user' && !within)) open = undefined;
      const follows = role === 'assistant' && isNextAfter(reasoning?.entries.at(-1), entry);
      const exchange: Exchange = follows && reasoning ? reasoning : { entries: [], usable: false };
      if (exchange !== reasoning) exchanges.push(exchange);
      exchange.entries.push(entry);
      exchange.usable = calls.length === 0 && results.length === 0 && !leads;
      reasoning = leads ? exchange : undefined;
      if (!calls[0]) continue;
      open = { exchange, firstCall: { id: calls[0].id, entry: entry.id }, unanswered: new Set() };
    }
    for (const position of calls.keys()) open.unanswered.add(callAt(entry.id, position));
    for (const call of answers) open.unanswered.delete(call);
    open.exchange.usable = open.unanswered.size === 0;
    if (open.exchange.usable) open = undefined;
  }
  return exchanges;
}

const isNextAfter = (earlier: Entry | undefined, entry: Entry): boolean =>
  earlier?.path.shownMessages === entry.path.shownMessages - 1 && isInConversation(earlier, entry);

/** Then the entry is more of the turn that made those calls. */
function leavesOpen({ path }: Entry, { firstCall }: Unfinished): boolean {
  return path.openCalls.get(firstCall.id)?.some(({ entry }) => entry === firstCall.entry) ?? false;
}

/** Two sources that parted inside an exchange may each have answered the same call. */
function areAwaited(answers: readonly string[], { unanswered }: Unfinished): boolean {
  return answers.length > 0 && answers.every((call) => unanswered.has(call));
}

/** The calls that this entry answers, on the path where it was written. */
function answersIn(entry: Entry): string[] {
  const answered = new Map<string, number>();
  return (entry.messages[0]?.results ?? []).flatMap((id) => {
    const earlier = answered.get(id) ?? 0;
    answered.set(id, earlier + 1);
    const call = entryBefore(entry)?.path.openCalls.get(id)?.get(earlier);
    return call ? callAt(call.entry, call.position) : [];
  });
}
