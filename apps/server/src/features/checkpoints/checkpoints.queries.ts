import { QueryHandler, type IQueryHandler } from '@nestjs/cqrs';
import type { Answer } from '#contract';
import { checkpointNamed } from '#domain';
import { LoadedBodies } from '../../platform/storage/bodies.js';
import { SessionHandler, SessionQuery } from '../../platform/cqrs/bus.js';
import type { PageQuery } from '../../platform/http/common.dto.js';
import { pageByRevision } from '../../platform/http/paging.js';
import { checkpointView } from './checkpoints.views.js';

export class GetCheckpoint extends SessionQuery<string, Answer<'Checkpoint'>> {}
export class ListCheckpoints extends SessionQuery<PageQuery, Answer<'CheckpointPage'>> {}

@QueryHandler(GetCheckpoint)
export class GetCheckpointHandler extends SessionHandler implements IQueryHandler<GetCheckpoint> {
  async execute({ reach, input: name }: GetCheckpoint): Promise<Answer<'Checkpoint'>> {
    const session = await this.sessions.within(reach);
    const checkpoint = checkpointNamed(session, name);
    const bodies = await LoadedBodies.of(this.sessions, session, [checkpoint.notes]);
    return checkpointView(checkpoint, bodies.exact(checkpoint.notes));
  }
}

@QueryHandler(ListCheckpoints)
export class ListCheckpointsHandler
  extends SessionHandler
  implements IQueryHandler<ListCheckpoints>
{
  async execute({ reach, input }: ListCheckpoints): Promise<Answer<'CheckpointPage'>> {
    const session = await this.sessions.within(reach);
    const { items, next } = pageByRevision(
      session.checkpoints.values(),
      input,
      ({ stamp }) => stamp.revision,
    );
    const bodies = await LoadedBodies.of(
      this.sessions,
      session,
      items.map(({ notes }) => notes),
    );
    return {
      items: items.map((checkpoint) => checkpointView(checkpoint, bodies.exact(checkpoint.notes))),
      next,
    };
  }
}
