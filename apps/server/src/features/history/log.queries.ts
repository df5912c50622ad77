import { QueryHandler, type IQueryHandler } from '@nestjs/cqrs';
import type { Answer, LogQuery } from '#contract';
import { sessionNotFound, type Session } from '#domain';
import { EventReader, SessionLoader, type StoredEvent } from '#session-store';
import { SessionQuery, type QueryInput } from '../../platform/cqrs/bus.js';
import { pageOf, revisionIn, type Page } from '../../platform/http/paging.js';
import { eventView, matcherOf } from './event-view.js';

export class GetLog extends SessionQuery<LogQuery, Answer<'EventPage'>> {}
export class VerifyLog extends SessionQuery<object, Answer<'Verification'>> {}

export async function pageOfLog(
  loader: SessionLoader,
  events: EventReader,
  { key, confinedTo, request: query }: QueryInput<LogQuery>,
): Promise<Page<StoredEvent> & { session: Session }> {
  // `peek` also returns a deleted session, whose log still records who deleted it.
  const session = await loader.peek(key);
  if (!session.last) throw sessionNotFound(key);
  const matches = matcherOf(query, confinedTo);
  const found: StoredEvent[] = [];
  const after = Math.max(revisionIn(query) ?? -1, query.after ?? -1);
  for await (const stored of events.of(session, after + 1)) {
    if (matches(stored.event) && found.push(stored) > query.limit) break;
  }
  return { session, ...pageOf(found, query.limit, ({ event }) => event.revision) };
}

@QueryHandler(GetLog)
export class GetLogHandler implements IQueryHandler<GetLog> {
  constructor(
    private readonly loader: SessionLoader,
    private readonly events: EventReader,
  ) {}

  async execute({ input }: GetLog): Promise<Answer<'EventPage'>> {
    const { items, next } = await pageOfLog(this.loader, this.events, input);
    return { items: items.map((stored) => eventView(input.key, stored)), next };
  }
}

@QueryHandler(VerifyLog)
export class VerifyLogHandler implements IQueryHandler<VerifyLog> {
  constructor(private readonly events: EventReader) {}

  async execute({ input }: VerifyLog): Promise<Answer<'Verification'>> {
    return { hash: null, problem: null, ...(await this.events.verify(input.key)) };
  }
}
