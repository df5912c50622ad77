import { QueryHandler, type IQueryHandler } from '@nestjs/cqrs';
import { narrowed } from '#access';
import type { Answer } from '#api';
import { branchNamed, detailsOf, required } from '#domain';
import { Catalog, listSessions } from '#views';
import { ConfiguredHandler, ListQuery, SessionQuery } from '../engine/bus.js';
import { cursorOf, pageOf, placeIn } from '../http/paging.js';
import { Settings } from '../settings/settings.js';
import type { ListSessionsQuery } from './sessions.dto.js';
import { sessionView, summaryView } from './sessions.views.js';

export class GetSession extends SessionQuery<void, Answer<'Session'>> {}

export class ListSessions extends ListQuery<ListSessionsQuery, Answer<'SessionPage'>> {}

@QueryHandler(GetSession)
export class GetSessionHandler extends ConfiguredHandler implements IQueryHandler<GetSession> {
  async execute({ reach }: GetSession): Promise<Answer<'Session'>> {
    const session = await this.sessions.within(reach);
    const { revision, time: updatedAt } = required(session.last, 'event');
    return sessionView(
      {
        key: session.key,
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

  async execute({ reach, input }: ListSessions): Promise<Answer<'SessionPage'>> {
    const { prefix, label, limit } = input;
    const keys = narrowed(reach.sessions, prefix);
    const filter = { keys, label, after: placeIn(input, 1)?.[0], limit: limit + 1 };
    const found = await this.catalog.query((view) => listSessions(view, filter));
    return pageOf(
      found.map((one) => ({
        ...summaryView(one, this.settings.instance.defaults),
        activeBranch: reach.confinedTo ?? one.details.activeBranch,
      })),
      limit,
      ({ key }) => cursorOf(key),
    );
  }
}
