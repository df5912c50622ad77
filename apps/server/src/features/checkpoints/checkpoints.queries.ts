import { QueryHandler, type IQueryHandler } from '@nestjs/cqrs';
import type { Answer, PageQuery } from '#contract';
import { checkpointNamed } from '#domain';
import { BodyReader, SessionLoader } from '#session-store';
import { SessionQuery } from '../../platform/cqrs/bus.js';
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

export class ListCheckpoints extends SessionQuery<PageQuery, Answer<'CheckpointPage'>> {}

@QueryHandler(ListCheckpoints)
export class ListCheckpointsHandler implements IQueryHandler<ListCheckpoints> {
  constructor(
    private readonly loader: SessionLoader,
    private readonly bodies: BodyReader,
  ) {}

  async execute({ input }: ListCheckpoints): Promise<Answer<'CheckpointPage'>> {
    const session = await this.loader.load(input);
    const all = session.checkpoints.values();
    const { items, next } = pageByRevision(all, input.request, ({ stamp }) => stamp.revision);
    const refs = items.map(({ notes }) => notes);
    const bodies = await this.bodies.load(session, refs);
    return { items: items.map((one) => checkpointView(one, bodies.exact(one.notes))), next };
  }
}
