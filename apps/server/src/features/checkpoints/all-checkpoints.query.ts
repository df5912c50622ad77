import { QueryHandler, type IQueryHandler } from '@nestjs/cqrs';
import pLimit from 'p-limit';
import { narrowed } from '#access';
import type { Answer } from '#contract';
import { confine } from '#domain';
import { RawJson } from '#json';
import { SessionRepository } from '#session-store';
import { Catalog, listCheckpoints } from '#projections';
import { ListQuery } from '../../platform/cqrs/bus.js';
import { cursorOf, pageOf, placeIn } from '../../platform/http/paging.js';
import type { AllCheckpointsQuery } from './checkpoints.dto.js';
import { checkpointView } from './checkpoints.views.js';

const READS_AT_ONCE = 8;

type Page = Answer<'SessionCheckpointPage'>;

export class ListAllCheckpoints extends ListQuery<AllCheckpointsQuery, Page> {}

@QueryHandler(ListAllCheckpoints)
export class ListAllCheckpointsHandler implements IQueryHandler<ListAllCheckpoints> {
  constructor(
    private readonly catalog: Catalog,
    private readonly sessions: SessionRepository,
  ) {}

  async execute({ reach, input }: ListAllCheckpoints): Promise<Page> {
    const filter = {
      keys: narrowed(reach.sessions, input.prefix),
      branch: reach.confinedTo,
      label: input.label,
      after: placeIn(input, 2),
      limit: input.limit + 1,
    };
    const found = await this.catalog.query((view) => listCheckpoints(view, filter));
    const { items, next } = pageOf(found, input.limit, ({ key, checkpoint }) =>
      cursorOf(key, checkpoint.name),
    );
    const views = await pLimit(READS_AT_ONCE).map(items, async ({ key, checkpoint }) => {
      // The catalog does not know whether the branch has ever held the checkpoint's entry.
      if (reach.confinedTo !== undefined) {
        const session = await this.sessions.peek(key);
        if (
          !session.details ||
          !confine(session, reach.confinedTo).checkpoints.has(checkpoint.name)
        )
          return [];
      }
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
