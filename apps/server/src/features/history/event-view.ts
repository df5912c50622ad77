import type { Answer, EventFilter } from '#contract';
import { actorsOf, branchOf, parseTime, type SessionEvent } from '#domain';
import type { StoredEvent } from '#session-store';

export function timesOf({ since, until }: EventFilter): { since: number; until: number } {
  return {
    since: since === undefined ? -Infinity : parseTime(since),
    until: until === undefined ? Infinity : parseTime(until),
  };
}

export function matcherOf(
  filter: EventFilter,
  confinedTo: string | undefined,
): (event: SessionEvent) => boolean {
  const { actor, type, branch } = filter;
  const { since, until } = timesOf(filter);
  return (event) => {
    const time = Date.parse(event.time);
    return (
      (actor === undefined || actorsOf(event).includes(actor)) &&
      (type === undefined || type.includes(event.type)) &&
      (branch === undefined || branch === branchOf(event)) &&
      (confinedTo === undefined ||
        confinedTo === branchOf(event) ||
        event.type === 'SessionDeleted') &&
      time >= since &&
      time <= until
    );
  };
}

export function eventView(session: string, { event, hash }: StoredEvent): Answer<'Event'> {
  const { revision, type, actor, time, data, bodies = [], imported } = event;
  return {
    session,
    revision,
    type,
    branch: branchOf(event) ?? null,
    actor,
    time,
    hash,
    data,
    bodies,
    imported: imported && { actor: imported.actor, time: imported.time },
  };
}
