import { QueryBus, QueryHandler, type IQueryHandler } from '@nestjs/cqrs';
import pLimit from 'p-limit';
import { narrowed } from '#access';
import type { Answer, AuditQuery } from '#contract';
import { Problem } from '#domain';
import { auditTrail, Catalog } from '#projections';
import { EventReader } from '#session-store';
import { ListQuery } from '../../platform/cqrs/bus.js';
import { cursorOf, pageOf, placeIn } from '../../platform/http/paging.js';
import { eventView, timesOf } from '../history/event-view.js';
import { GetLog, type LogPage } from '../history/log.queries.js';

const SESSIONS_AT_ONCE = 8;
const NOTHING: Answer<'EventPage'> = { items: [], next: null };

export type AuditPage = Answer<'EventPage'> | LogPage<Answer<'Event'>>;

export class GetAudit extends ListQuery<AuditQuery, AuditPage> {}

@QueryHandler(GetAudit)
export class GetAuditHandler implements IQueryHandler<GetAudit> {
  constructor(
    private readonly catalog: Catalog,
    private readonly events: EventReader,
    private readonly queries: QueryBus,
  ) {}

  async execute({ input: { sessions, confinedTo, request } }: GetAudit): Promise<AuditPage> {
    const { actor, type: types, branch = confinedTo, limit } = request;
    const keys = narrowed(sessions, request.prefix);
    if (!keys || branch !== (confinedTo ?? branch)) return NOTHING;
    if (keys.isExact) return this.ofOneSession({ key: keys.start, confinedTo, request });

    const filter = {
      keys,
      actor,
      types,
      branch,
      ...timesOf(request),
      after: placeIn(request, 1)?.[0],
      afterRevision: request.after,
      limit: limit + 1,
    };
    const found = await this.catalog.query((view) => auditTrail(view, filter));
    const { items, next } = pageOf(found, limit, ({ place }) => cursorOf(place));

    const events = new Map<string, Answer<'Event'>>();
    await pLimit(SESSIONS_AT_ONCE).map(new Set(items.map(({ key }) => key)), async (key) => {
      const revisions = items.flatMap((item) => (item.key === key ? item.revision : []));
      for (const stored of await this.events.at(key, revisions)) {
        events.set(`${stored.event.revision} ${key}`, eventView(key, stored));
      }
    });
    return {
      items: items.flatMap(({ key, revision }) => events.get(`${revision} ${key}`) ?? []),
      next,
    };
  }

  /** Reads one session's own log, which is much shorter than the audit trail of all sessions. */
  private ofOneSession(input: GetLog['input']): Promise<AuditPage> {
    return this.queries.execute(new GetLog(input)).catch((error: unknown) => {
      if (error instanceof Problem && error.code === 'session_not_found') return NOTHING;
      throw error;
    });
  }
}
