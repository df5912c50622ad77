import { Controller, Query as QueryParameters } from '@nestjs/common';
import { Query, QueryHandler, type IQueryHandler } from '@nestjs/cqrs';
import pLimit from 'p-limit';
import type { Answer } from '#api';
import { RawJson } from '#json';
import { SessionRepository } from '#repository';
import { Catalog, listCheckpoints } from '#views';
import { BusController } from '../engine/bus.js';
import { PrefixQuery } from '../http/common.dto.js';
import { cursorOf, pageOf, placeIn } from '../http/paging.js';
import { Route } from '../http/route.js';
import { checkpointView } from './checkpoints.views.js';

const READS_AT_ONCE = 8;

type Page = Answer<'SessionCheckpointPage'>;

class ListAllCheckpoints extends Query<Page> {
  constructor(readonly input: PrefixQuery) {
    super();
  }
}

@QueryHandler(ListAllCheckpoints)
export class ListAllCheckpointsHandler implements IQueryHandler<ListAllCheckpoints> {
  constructor(
    private readonly catalog: Catalog,
    private readonly sessions: SessionRepository,
  ) {}

  async execute({ input }: ListAllCheckpoints): Promise<Page> {
    const filter = { prefix: input.prefix, after: placeIn(input, 2), limit: input.limit + 1 };
    const found = await this.catalog.query((view) => listCheckpoints(view, filter));
    const { items, next } = pageOf(found, input.limit, ({ key, checkpoint }) =>
      cursorOf(key, checkpoint.name),
    );
    const views = await pLimit(READS_AT_ONCE).map(items, async ({ key, checkpoint }) => {
      const bodies = await this.sessions.bodiesIfKept(
        key,
        checkpoint.notes ? [checkpoint.notes] : [],
      );
      const notes = bodies?.[0] && new RawJson(bodies[0]);
      return bodies ? [{ session: key, ...checkpointView(checkpoint, notes ?? null) }] : [];
    });
    return { items: views.flat(), next };
  }
}

@Controller('v1/checkpoints')
export class AllCheckpointsController extends BusController {
  @Route('GET', '', {
    summary: 'List the checkpoints of all sessions, by key and name',
    query: PrefixQuery,
    answer: 'SessionCheckpointPage',
  })
  listAllCheckpoints(@QueryParameters() query: PrefixQuery): Promise<Page> {
    return this.queries.execute(new ListAllCheckpoints(query));
  }
}
