// Works out which events OpenHands leaves out of its agent's history: condensed ones, and those of a delegate. That
// takes the whole trajectory, but a stored event is later read on its own. So the import records the answer in an extra
// `anabranch` field of the events concerned.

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

/** How many characters condensations may copy beyond the file's own length. This keeps memory use linear. */
const EXTRA_COPY_BUDGET = 2 ** 20;

export const isDelegated = (event: Fields): boolean => fieldsIn(event.anabranch).delegated === true;

/** Returns what the import recorded on a condensation, or undefined if it recorded nothing. */
export function condensationIn(event: Fields): { first: unknown[]; keepFrom?: string } | undefined {
  const { first, keepFrom } = fieldsIn(event.anabranch);
  if (event.action !== 'condensation' || !Array.isArray(first)) return undefined;
  return { first, keepFrom: stringIn(keepFrom) };
}

/** Returns the start of the context after a condensation: the first events that it keeps, and its summary. */
export function condensationView(event: Fields): MessageView | undefined {
  const { first } = condensationIn(event) ?? {};
  if (!first) return undefined;
  const kept = first.flatMap((one) => eventView(one) ?? []).flatMap((one) => one.steps ?? one);
  const answered = new Set(kept.flatMap(({ parts }) => resultIdsIn(parts)));
  const summary = fieldsIn(event.args).summary ?? fieldsIn(event.anabranch).summary;
  // Like OpenHands, drop a call whose result the condensation has removed.
  const steps = [...kept, { role: 'user', parts: textParts(summary) } as const].filter(
    ({ parts }) =>
      parts.length > 0 && parts.every((part) => part.type !== 'call' || answered.has(part.id)),
  );
  if (steps.length === 0) return undefined;
  return { role: 'user', parts: steps.flatMap(({ parts }) => parts), steps };
}

/** Reads the ids of the events that a condensation removes, which it gives as a list or as a range. */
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

/** Returns the indexes of the events between each `delegate` action and its observation. */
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

/** Tracks the events that are still in the agent's history: some from the start, and all after a certain one. */
class RetainedEvents {
  private first: StoredEvent[] = [];
  private readonly later: StoredEvent[] = [];
  private from = 0;
  private hasIds = true;
  private summary: string | undefined;

  /** `budget` is the total number of characters that condensations may copy. */
  constructor(private budget: number) {}

  add(event: StoredEvent): void {
    this.later.push(event);
    this.hasIds &&= typeof event.event.id === 'number';
  }

  /** Applies a condensation. Returns the JSON of its `anabranch` field, or undefined if it cannot be applied. */
  condense(args: Fields): string | undefined {
    const forgotten = forgottenBy(args);
    if (this.budget < 0 || !this.hasIds || !forgotten) return undefined;
    let next = this.later[this.from];
    for (; next && idOf(next) <= forgotten.last; next = this.later[++this.from])
      this.first.push(next);
    this.first = this.first.filter((one) => !forgotten.has(idOf(one)));

    // A condensation without a summary leaves the latest one in the context.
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

/** Returns the text to store for each event, with an `anabranch` field added where one is needed. */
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
