import { Controller, Query as QueryParameters } from '@nestjs/common';
import {
  Command,
  CommandHandler,
  Query,
  QueryHandler,
  type ICommandHandler,
  type IQueryHandler,
} from '@nestjs/cqrs';
import type { Answer } from '#api';
import { MONITOR } from '../access/authorization.js';
import { BusController } from '../engine/bus.js';
import { Engine } from '../engine/engine.js';
import { Stores } from '../engine/stores.js';
import { Optional, seconds } from '../http/fields.js';
import { Route } from '../http/route.js';
import { Purger } from '../sessions/purger.js';

type Status = Answer<'Projections'>;

class StatusQuery {
  @Optional(seconds, 'First work on the catalog, until it is up to date or this long has passed.')
  wait = 0;
}

class GetProjections extends Query<Status> {
  constructor(readonly waitSeconds: number) {
    super();
  }
}

class RebuildProjections extends Command<void> {}

@QueryHandler(GetProjections)
export class GetProjectionsHandler implements IQueryHandler<GetProjections> {
  constructor(
    private readonly engine: Engine,
    private readonly stores: Stores,
    private readonly purger: Purger,
  ) {}

  async execute({ waitSeconds }: GetProjections): Promise<Status> {
    const catalog = await this.engine.catalog.status(waitSeconds * 1000);
    // A log that has not been scavenged gives a rebuilt catalog rows of deleted sessions.
    if (waitSeconds > 0 && catalog.upToDate) await this.purger.afterDeletion();
    const { redis } = this.stores;
    return { redis: redis ? (redis.takesWrites ? 'up' : 'down') : 'not configured', catalog };
  }
}

@CommandHandler(RebuildProjections)
export class RebuildProjectionsHandler implements ICommandHandler<RebuildProjections> {
  constructor(private readonly engine: Engine) {}

  async execute(): Promise<void> {
    await this.engine.windows?.clear();
    await this.engine.catalog.clear();
  }
}

@Controller('v1/projections')
export class ProjectionsController extends BusController {
  @Route('GET', '', {
    summary: 'How far the projections are behind the log',
    needs: MONITOR,
    query: StatusQuery,
    answer: 'Projections',
  })
  getProjections(@QueryParameters() { wait }: StatusQuery): Promise<Status> {
    return this.queries.execute(new GetProjections(wait));
  }

  @Route('POST', 'rebuild', {
    summary: 'Throw the projections away, to be built again from the log',
    needs: { scopes: ['admin'] },
    answer: 'Projections',
  })
  async rebuildProjections(): Promise<Status> {
    await this.commands.execute(new RebuildProjections());
    return this.queries.execute(new GetProjections(0));
  }
}
