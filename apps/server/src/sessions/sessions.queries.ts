import { Query, QueryHandler, type IQueryHandler } from '@nestjs/cqrs';
import type { Answer } from '#api';
import { branchNamed, detailsOf, required } from '#domain';
import { Catalog, listSessions } from '#views';
import { ConfiguredHandler, SessionQuery } from '../engine/bus.js';
import { cursorOf, pageOf, placeIn } from '../http/paging.js';
import { Settings } from '../settings/settings.js';
import type { ListSessionsQuery } from './sessions.dto.js';
import { sessionView, summaryView } from './sessions.views.js';

export class GetSession extends SessionQuery<void, Answer<'Session'>> {}

export class ListSessions extends Query<Answer<'SessionPage'>> {
  constructor(readonly input: ListSessionsQuery) {
    super();
  }
}

@QueryHandler(GetSession)
export class GetSessionHandler extends ConfiguredHandler implements IQueryHandler<GetSession> {
  async execute({ key }: GetSession): Promise<Answer<'Session'>> {
    const session = await this.sessions.load(key);
    const { revision, time: updatedAt } = required(session.last, 'event');
    return sessionView(
      {
        key,
        details: detailsOf(session),
        activity: required(session.activity, 'activity'),
        revision,
        updatedAt,
      },
      branchNamed(session),
      this.settings.instance.defaults,
    );
  }
}

@QueryHandler(ListSessions)
export class ListSessionsHandler implements IQueryHandler<ListSessions> {
  constructor(
    private readonly catalog: Catalog,
    private readonly settings: Settings,
  ) {}

  async execute({ input }: ListSessions): Promise<Answer<'SessionPage'>> {
    const { prefix, label, limit } = input;
    const filter = { prefix, label, after: placeIn(input, 1)?.[0], limit: limit + 1 };
    const found = await this.catalog.query((view) => listSessions(view, filter));
    return pageOf(
      found.map((one) => summaryView(one, this.settings.instance.defaults)),
      limit,
      ({ key }) => cursorOf(key),
    );
  }
}
