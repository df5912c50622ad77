import { QueryHandler, type IQueryHandler } from '@nestjs/cqrs';
import type { Answer, EventFilter } from '#contract';
import { Problem, revisionOf, sessionNotFound } from '#domain';
import { SessionLoader } from '#session-store';
import { SessionQuery } from '../../platform/cqrs/bus.js';
import { eventView, matcherOf } from '../history/event-view.js';
import { Followers } from './followers.js';

export type LivePages = (signal: AbortSignal) => AsyncGenerator<Answer<'Event'>[]>;

export class FollowLog extends SessionQuery<EventFilter, LivePages> {}

@QueryHandler(FollowLog)
export class FollowLogHandler implements IQueryHandler<FollowLog> {
  constructor(
    private readonly loader: SessionLoader,
    private readonly followers: Followers,
  ) {}

  async execute({ input: { key, confinedTo, request } }: FollowLog): Promise<LivePages> {
    const { after = -1 } = request;
    const matches = matcherOf(request, confinedTo);
    const session = await this.loader.peek(key);
    if (!session.last) throw sessionNotFound(key);
    if (after > revisionOf(session)) {
      throw new Problem(
        'invalid_request',
        `Revision ${after} has not happened: the session is at ${revisionOf(session)}. Follow it from an earlier one.`,
      );
    }
    const from = Math.max(after + 1, session.deletions.at(-1)?.revision ?? 0);
    const { followers } = this;
    return async function* (signal) {
      for await (const page of followers.follow(key, from, signal)) {
        yield page.filter(({ event }) => matches(event)).map((stored) => eventView(key, stored));
      }
    };
  }
}
