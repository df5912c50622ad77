import {
  Command,
  CommandHandler,
  Query,
  QueryHandler,
  type ICommandHandler,
  type IQueryHandler,
} from '@nestjs/cqrs';
import type { Answer } from '#contract';
import { Engine } from '../../platform/storage/engine.js';
import { Stores } from '../../platform/storage/stores.js';
import { Purger } from '../sessions/purger.js';

type Status = Answer<'Projections'>;

export class GetProjections extends Query<Status> {
  constructor(readonly waitSeconds: number) {
    super();
  }
}

export class RebuildProjections extends Command<void> {}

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
