import { Controller, Headers, Query, Res } from '@nestjs/common';
import { QueryBus } from '@nestjs/cqrs';
import { ApiHeader } from '@nestjs/swagger';
import type { FastifyReply } from 'fastify';
import { Problem } from '#domain';
import type { SessionReach } from '#session-store';
import { READ_BRANCH } from '../../platform/access/authorization.js';
import { Reached } from '../../platform/access/reach.js';
import { EventFilter } from '../history/history.dto.js';
import { Optional, whole } from '../../platform/http/fields.js';
import { Route, SESSION } from '../../platform/http/route.js';
import { EventStreams } from './event-streams.js';
import { FollowLog } from './follow.query.js';

class EventsQuery extends EventFilter {
  @Optional(whole(), 'Only events after this revision. `Last-Event-ID` overrides it.')
  after?: number;
}

function revisionIn(lastEventId: string): number {
  if (/^\d{1,15}$/.test(lastEventId)) return Number(lastEventId);
  throw new Problem(
    'invalid_request',
    'Last-Event-ID must be a revision: the id of the last event that you got.',
  );
}

@Controller(SESSION)
export class LiveController {
  constructor(
    private readonly queries: QueryBus,
    private readonly streams: EventStreams,
  ) {}

  @Route('GET', 'events', {
    summary: "The session's log, and then what happens to it, as server-sent events",
    needs: READ_BRANCH,
    query: EventsQuery,
    answer: 'file',
  })
  @ApiHeader({
    name: 'Last-Event-ID',
    required: false,
    description: 'The revision to go on after.',
  })
  async followEvents(
    @Reached() reach: SessionReach,
    @Query() filter: EventsQuery,
    @Headers() { 'last-event-id': lastEventId }: Record<string, string | undefined>,
    @Res() reply: FastifyReply,
  ): Promise<void> {
    const after = lastEventId ? revisionIn(lastEventId) : (filter.after ?? -1);
    await this.streams.send(
      reply,
      await this.queries.execute(new FollowLog(reach, { filter, after })),
    );
  }
}
