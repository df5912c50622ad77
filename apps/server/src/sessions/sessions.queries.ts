import { Query, QueryHandler, type IQueryHandler } from '@nestjs/cqrs';
import type { Answer } from '#api';
import { branchNamed, detailsOf, required } from '#domain';
import { Catalog } from '#views';
import { SessionHandler, SessionQuery } from '../engine/bus.js';
import { badCursor, pageOf } from '../http/paging.js';
import type { ListSessionsQuery } from './sessions.dto.js';
import { sessionView, summaryView } from './sessions.views.js';

export class GetSession extends SessionQuery<void, Answer<'Session'>> {}

export class ListSessions extends Query<Answer<'SessionPage'>> {
  constructor(readonly input: ListSessionsQuery) {
    super();
  }
}

@QueryHandler(GetSession)
export class GetSessionHandler extends SessionHandler implements IQueryHandler<GetSession> {
  async execute({ key }: GetSession): Promise<Answer<'Session'>> {
    const session = await this.sessions.load(key);
    const { revision, time: updatedAt } = required(session.last, 'event');
    return sessionView(
      { key, details: detailsOf(session), revision, updatedAt },
      branchNamed(session),
    );
  }
}

const cursorAfter = (key: string): string => Buffer.from(key).toString('base64url');

@QueryHandler(ListSessions)
export class ListSessionsHandler implements IQueryHandler<ListSessions> {
  constructor(private readonly catalog: Catalog) {}

  async execute({ input }: ListSessions): Promise<Answer<'SessionPage'>> {
    const { prefix, label, limit, cursor = '' } = input;
    const after = Buffer.from(cursor, 'base64url').toString();
    if (cursorAfter(after) !== cursor) throw badCursor();
    const found = await this.catalog.sessions({ prefix, label, after, limit: limit + 1 });
    return pageOf(found.map(summaryView), limit, ({ key }) => cursorAfter(key));
  }
}
