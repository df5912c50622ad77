import { Query, QueryHandler, type IQueryHandler } from '@nestjs/cqrs';
import pLimit from 'p-limit';
import type { Answer } from '#api';
import { SessionRepository } from '#repository';
import { auditTrail, Catalog } from '#views';
import { eventView, timesOf } from '../history/event-view.js';
import type { LogQuery } from '../history/history.dto.js';
import { cursorOf, pageOf, placeIn } from '../http/paging.js';

const SESSIONS_AT_ONCE = 8;

export class GetAudit extends Query<Answer<'EventPage'>> {
  constructor(readonly input: LogQuery) {
    super();
  }
}

@QueryHandler(GetAudit)
export class GetAuditHandler implements IQueryHandler<GetAudit> {
  constructor(
    private readonly catalog: Catalog,
    private readonly sessions: SessionRepository,
  ) {}

  async execute({ input }: GetAudit): Promise<Answer<'EventPage'>> {
    const { actor, type, branch, limit } = input;
    const filter = {
      actor,
      type,
      branch,
      ...timesOf(input),
      after: placeIn(input, 1)?.[0],
      limit: limit + 1,
    };
    const found = await this.catalog.query((view) => auditTrail(view, filter));
    const { items, next } = pageOf(found, limit, ({ place }) => cursorOf(place));

    const events = new Map<string, Answer<'Event'>>();
    await pLimit(SESSIONS_AT_ONCE).map(new Set(items.map(({ key }) => key)), async (key) => {
      const revisions = items.flatMap((item) => (item.key === key ? item.revision : []));
      for (const stored of await this.sessions.eventsAt(key, revisions)) {
        events.set(`${stored.event.revision} ${key}`, eventView(key, stored));
      }
    });
    return {
      items: items.flatMap(({ key, revision }) => events.get(`${revision} ${key}`) ?? []),
      next,
    };
  }
}
