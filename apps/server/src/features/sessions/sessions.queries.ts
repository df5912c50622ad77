import { QueryHandler, type IQueryHandler } from '@nestjs/cqrs';
import { narrowed } from '#access';
import type { Answer } from '#contract';
import { branchNamed, detailsOf, required } from '#domain';
import { Catalog, recencyOf, searchByKey, searchByRecency } from '#projections';
import { ConfiguredHandler, ListQuery, SessionQuery } from '../../platform/cqrs/bus.js';
import { cursorOf, pageOf, placeIn } from '../../platform/http/paging.js';
import { Settings } from '../../platform/settings/settings.js';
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
    const { prefix, label, search, limit } = input;
    const isByKey = input.order !== 'recent';
    const filter = { keys: narrowed(reach.sessions, prefix), label, search, limit: limit + 1 };
    const found = await this.catalog.query((view) =>
      isByKey
        ? searchByKey(view, { ...filter, after: placeIn(input, 1)?.[0] })
        : searchByRecency(view, { ...filter, after: placeIn(input, 2) }),
    );
    const { items, next } = pageOf(found, limit, (last) =>
      isByKey ? cursorOf(last.key) : cursorOf(recencyOf(last), last.key),
    );
    const views = items.map((one) => ({
      ...summaryView(one, this.settings.instance.defaults),
      activeBranch: reach.confinedTo ?? one.details.activeBranch,
      branchCount: reach.confinedTo === undefined ? one.branchCount : 1,
    }));
    return { items: views, next };
  }
}
