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

/** Groups a turn's calls with their results; usable if it has them all. Other entries stand alone. */
export function exchangesIn(entries: readonly Entry[]): Exchange[] {
  const exchanges: Exchange[] = [];
  let open: Unfinished | undefined;

  for (const entry of entries) {
    const { role, calls = [], results = [] } = entry.messages[0] ?? {};
    const answers = answersIn(entry);
    if (open && (role === 'assistant' ? leavesOpen(entry, open) : areAwaited(answers, open))) {
      open.exchange.entries.push(entry);
    } else {
      // What is no turn (a system or opaque message) does not end the exchange that it interrupts.
      if (role === 'user' || role === 'assistant') open = undefined;
      const exchange = { entries: [entry], usable: calls.length === 0 && results.length === 0 };
      exchanges.push(exchange);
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
    const call = entry.parent?.path.openCalls.get(id)?.get(earlier);
    return call ? callAt(call.entry, call.position) : [];
  });
}
