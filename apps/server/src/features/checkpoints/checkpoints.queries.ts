import { QueryHandler, type IQueryHandler } from '@nestjs/cqrs';
import type { Answer, PageQuery } from '#contract';
import { checkpointNamed } from '#domain';
import type { Streamed } from '#json';
import { batchesOf, BodyReader, SessionLoader } from '#session-store';
import { SessionQuery } from '../../platform/cqrs/bus.js';
import { listOf } from '../../platform/http/lists.js';
import { pageByRevision } from '../../platform/http/paging.js';
import { checkpointView } from './checkpoints.views.js';

export class GetCheckpoint extends SessionQuery<{ name: string }, Answer<'Checkpoint'>> {}

@QueryHandler(GetCheckpoint)
export class GetCheckpointHandler implements IQueryHandler<GetCheckpoint> {
  constructor(
    private readonly loader: SessionLoader,
    private readonly bodies: BodyReader,
  ) {}

  async execute({ input }: GetCheckpoint): Promise<Answer<'Checkpoint'>> {
    const session = await this.loader.load(input);
    const checkpoint = checkpointNamed(session, input.request.name);
    const bodies = await this.bodies.load(session, [checkpoint.notes]);
    return checkpointView(checkpoint, bodies.exact(checkpoint.notes));
  }
}

export class ListCheckpoints extends SessionQuery<PageQuery, Streamed<Answer<'CheckpointPage'>>> {}

@QueryHandler(ListCheckpoints)
export class ListCheckpointsHandler implements IQueryHandler<ListCheckpoints> {
  constructor(
    private readonly loader: SessionLoader,
    private readonly bodies: BodyReader,
  ) {}

  async execute({ input }: ListCheckpoints): Promise<Streamed<Answer<'CheckpointPage'>>> {
    const session = await this.loader.load(input);
    const all = session.checkpoints.values();
    const { items, next } = pageByRevision(all, input.request, ({ stamp }) => stamp.revision);
    const views = await listOf(
      batchesOf(items, ({ notes }) => [notes]),
      async (batch) => {
        const bodies = await this.bodies.load(
          session,
          batch.map(({ notes }) => notes),
        );
        return batch.map((one) => checkpointView(one, bodies.exact(one.notes)));
      },
    );
    return { items: views, next };
  }
}
