import { QueryHandler, type IQueryHandler } from '@nestjs/cqrs';
import type { Answer } from '#api';
import { sessionNotFound } from '#domain';
import type { StoredEvent } from '#repository';
import { SessionHandler, SessionQuery } from '../engine/bus.js';
import { pageOf, revisionIn } from '../http/paging.js';
import { eventView, matcherOf } from './event-view.js';
import type { LogQuery } from './history.dto.js';

export class GetLog extends SessionQuery<LogQuery, Answer<'EventPage'>> {}
export class VerifyLog extends SessionQuery<void, Answer<'Verification'>> {}

@QueryHandler(GetLog)
export class GetLogHandler extends SessionHandler implements IQueryHandler<GetLog> {
  async execute({ key, input }: GetLog): Promise<Answer<'EventPage'>> {
    // A deleted session still has a log: the record of who deleted it.
    const session = await this.sessions.peek(key);
    if (!session.last) throw sessionNotFound(key);
    const matches = matcherOf(input);
    const found: StoredEvent[] = [];
    for await (const stored of this.sessions.events(session, (revisionIn(input) ?? -1) + 1)) {
      if (matches(stored.event) && found.push(stored) > input.limit) break;
    }
    return pageOf(
      found.map((stored) => eventView(key, stored)),
      input.limit,
      ({ revision }) => revision,
    );
  }
}

@QueryHandler(VerifyLog)
export class VerifyLogHandler extends SessionHandler implements IQueryHandler<VerifyLog> {
  async execute({ key }: VerifyLog): Promise<Answer<'Verification'>> {
    return { hash: null, problem: null, ...(await this.sessions.verify(key)) };
  }
}
