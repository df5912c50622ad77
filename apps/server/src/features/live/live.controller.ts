import { Controller, Res } from '@nestjs/common';
import { QueryBus } from '@nestjs/cqrs';
import type { FastifyReply } from 'fastify';
import { EventFilter } from '#contract';
import { Problem } from '#domain';
import { READ_BRANCH } from '../../platform/access/authorization.js';
import { Input, Route, SESSION } from '../../platform/http/route.js';
import { EventStreams } from './event-streams.js';
import { FollowLog } from './follow.query.js';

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
    query: EventFilter,
    headers: { 'Last-Event-ID': 'The revision to go on after.' },
    answer: 'file',
  })
  async followEvents(
    @Input() input: FollowLog['input'],
    @Res() reply: FastifyReply,
  ): Promise<void> {
    const lastEventId = reply.request.headers['last-event-id'];
    const after = lastEventId ? revisionIn(String(lastEventId)) : input.request.after;
    const query = new FollowLog({ ...input, request: { ...input.request, after } });
    await this.streams.send(reply, await this.queries.execute(query));
  }
}
