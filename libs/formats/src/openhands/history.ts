// Works out which events OpenHands no longer sends to its model: those removed by a compaction (a "condensation"), and those of a
// sub-agent (a "delegate"). That takes the whole trajectory, but each stored event is later read on its own. So the import adds a
// field named `anabranch` to the events concerned, with the answer.

import { arrayOf, withMembers } from '#json';
import { tryRead } from '../core/checks.js';
import { fieldsIn, stringIn, type Fields } from '../core/fields.js';
import { resultIdsIn, type MessageView } from '../core/view.js';
import { textParts } from '../shared/tool-output.js';
import { eventView } from './events.js';

export interface StoredEvent {
  readonly event: Fields;
  readonly text: string;
}

/** The import copies kept events into each compaction event. The copies may exceed the file's size by this many characters. */
const EXTRA_COPY_BUDGET = 2 ** 20;

export const isDelegated = (event: Fields): boolean => fieldsIn(event.anabranch).delegated === true;

/** Reads which events an OpenHands compaction keeps, from the extra field that the import added. Undefined if it has none. */
export function condensationIn(event: Fields): { first: unknown[]; keepFrom?: string } | undefined {
  const { first, keepFrom } = fieldsIn(event.anabranch);
  if (event.action !== 'condensation' || !Array.isArray(first)) return undefined;
  return { first, keepFrom: stringIn(keepFrom) };
}

/** Converts an OpenHands compaction event to the start of the new context: the earliest events kept, then the summary. */
export function condensationView(event: Fields): MessageView | undefined {
  const { first } = condensationIn(event) ?? {};
  if (!first) return undefined;
  const kept = first.flatMap((one) => eventView(one) ?? []).flatMap((one) => one.steps ?? one);
  const answered = new Set(kept.flatMap(({ parts }) => resultIdsIn(parts)));
  const summary = fieldsIn(event.args).summary ?? fieldsIn(event.anabranch).summary;
  // Like OpenHands, drop a tool call whose result the compaction has removed.
  const steps = [...kept, { role: 'user', parts: textParts(summary) } as const].filter(
    ({ parts }) =>
      parts.length > 0 && parts.every((part) => part.type !== 'call' || answered.has(part.id)),
  );
  if (steps.length === 0) return undefined;
  return { role: 'user', parts: steps.flatMap(({ parts }) => parts), steps };
}

/** Reads the ids of the events that an OpenHands compaction removes, which are given as a list or as a range. */
function forgottenBy(args: Fields): { has(id: number): boolean; last: number } | undefined {
  const { forgotten_events_start_id: start, forgotten_events_end_id: end } = args;
  if (typeof start === 'number' && typeof end === 'number')
    return { has: (id) => id >= start && id <= end, last: end };
  const listed: unknown = args.forgotten_event_ids;
  if (!Array.isArray(listed) || !listed.every((id) => typeof id === 'number')) return undefined;
  const ids = new Set(listed);
  return { has: (id) => ids.has(id), last: listed.reduce((a, b) => Math.max(a, b), -1) };
}

const idOf = ({ event: { id } }: StoredEvent): number => (typeof id === 'number' ? id : -1);

/** Returns the indexes of sub-agents' events: those between a `delegate` action and the observation with its result. */
function delegatedIn(events: readonly StoredEvent[]): Set<number> {
  const starts: number[] = [];
  const ends = new Map<number, number>();
  for (const [at, { event }] of events.entries()) {
    if (event.action === 'delegate') starts.push(at);
    const start = event.observation === 'delegate' ? starts.pop() : undefined;
    if (start !== undefined) ends.set(start, at);
  }
  const delegated = new Set<number>();
  for (let at = 0, end = 0; at < events.length; at++) {
    if (at < end) delegated.add(at);
    else end = ends.get(at) ?? 0;
  }
  return delegated;
}

/** Tracks which events survive OpenHands' compactions: some at the start of the history, and all after the removed range. */
class RetainedEvents {
  private first: StoredEvent[] = [];
  private readonly later: StoredEvent[] = [];
  private from = 0;
  private hasIds = true;
  private summary: string | undefined;

  /** `budget` limits the total length of the JSON that `condense` may return, in characters. */
  constructor(private budget: number) {}

  add(event: StoredEvent): void {
    this.later.push(event);
    this.hasIds &&= typeof event.event.id === 'number';
  }

  /** Applies an OpenHands compaction. Returns JSON that says which events it keeps, or undefined if it cannot be applied. */
  condense(args: Fields): string | undefined {
    const forgotten = forgottenBy(args);
    if (this.budget < 0 || !this.hasIds || !forgotten) return undefined;
    let next = this.later[this.from];
    for (; next && idOf(next) <= forgotten.last; next = this.later[++this.from])
      this.first.push(next);
    this.first = this.first.filter((one) => !forgotten.has(idOf(one)));

    // A compaction without a summary of its own leaves the previous summary in the context.
    const own = stringIn(args.summary);
    this.summary = own ?? this.summary;
    const member = withMembers('{}', {
      first: arrayOf(this.first.map(({ text }) => text)),
      keepFrom: next && `"${idOf(next)}"`,
      summary: own === undefined && this.summary ? JSON.stringify(this.summary) : undefined,
    });
    this.budget -= member.length;
    return this.budget < 0 ? undefined : member;
  }
}

/** Returns each event's JSON to store. Compactions and sub-agents' events get an extra field that says how to read them. */
export function withHistory(events: readonly StoredEvent[]): string[] {
  const delegated = delegatedIn(events);
  const retained = new RetainedEvents(
    events.reduce((sum, { text }) => sum + text.length, EXTRA_COPY_BUDGET),
  );
  return events.map((stored, at) => {
    const { event, text } = stored;
    if (delegated.has(at)) return withMembers(text, { anabranch: '{"delegated":true}' });
    if (event.action === 'condensation')
      return withMembers(text, { anabranch: retained.condense(fieldsIn(event.args)) });
    if (tryRead(() => eventView(event))) retained.add(stored);
    return text;
  });
}
