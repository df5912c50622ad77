import { QueryHandler, type IQueryHandler } from '@nestjs/cqrs';
import type { Answer } from '#contract';
import { sessionNotFound, type Session } from '#domain';
import type { SessionReach, SessionRepository, StoredEvent } from '#session-store';
import { SessionHandler, SessionQuery } from '../../platform/cqrs/bus.js';
import { pageOf, revisionIn, type Page } from '../../platform/http/paging.js';
import { eventView, matcherOf } from './event-view.js';
import type { LogQuery } from './history.dto.js';

export class GetLog extends SessionQuery<LogQuery, Answer<'EventPage'>> {}
export class VerifyLog extends SessionQuery<void, Answer<'Verification'>> {}

export async function pageOfLog(
  sessions: SessionRepository,
  { key, confinedTo }: SessionReach,
  query: LogQuery,
): Promise<Page<StoredEvent> & { session: Session }> {
  // A deleted session still has a log: the record of who deleted it.
  const session = await sessions.peek(key);
  if (!session.last) throw sessionNotFound(key);
  const matches = matcherOf(query, confinedTo);
  const found: StoredEvent[] = [];
  const after = Math.max(revisionIn(query) ?? -1, query.after ?? -1);
  for await (const stored of sessions.events(session, after + 1)) {
    if (matches(stored.event) && found.push(stored) > query.limit) break;
  }
  return { session, ...pageOf(found, query.limit, ({ event }) => event.revision) };
}

@QueryHandler(GetLog)
export class GetLogHandler extends SessionHandler implements IQueryHandler<GetLog> {
  async execute({ reach, input }: GetLog): Promise<Answer<'EventPage'>> {
    const { items, next } = await pageOfLog(this.sessions, reach, input);
    return { items: items.map((stored) => eventView(reach.key, stored)), next };
  }
}

@QueryHandler(VerifyLog)
export class VerifyLogHandler extends SessionHandler implements IQueryHandler<VerifyLog> {
  async execute({ reach: { key } }: VerifyLog): Promise<Answer<'Verification'>> {
    return { hash: null, problem: null, ...(await this.sessions.verify(key)) };
  }
}
