import { QueryHandler, type IQueryHandler } from '@nestjs/cqrs';
import pLimit from 'p-limit';
import { narrowed } from '#access';
import type { AllCheckpointsQuery, Answer } from '#contract';
import { confine } from '#domain';
import { RawJson, type Streamed } from '#json';
import { Catalog, listCheckpoints } from '#projections';
import { batchesOf, BodyReader, SessionLoader } from '#session-store';
import { ListQuery } from '../../platform/cqrs/bus.js';
import { listOf } from '../../platform/http/lists.js';
import { cursorOf, pageOf, placeIn } from '../../platform/http/paging.js';
import { checkpointView } from './checkpoints.views.js';

const READS_AT_ONCE = 8;

type Item = Answer<'SessionCheckpointPage'>['items'][number];
type Page = Streamed<Answer<'SessionCheckpointPage'>>;

export class ListAllCheckpoints extends ListQuery<AllCheckpointsQuery, Page> {}

@QueryHandler(ListAllCheckpoints)
export class ListAllCheckpointsHandler implements IQueryHandler<ListAllCheckpoints> {
  constructor(
    private readonly catalog: Catalog,
    private readonly loader: SessionLoader,
    private readonly bodies: BodyReader,
  ) {}

  async execute({ input: { sessions, confinedTo, request } }: ListAllCheckpoints): Promise<Page> {
    const filter = {
      keys: narrowed(sessions, request.prefix),
      branch: confinedTo,
      label: request.label,
      after: placeIn(request, 2),
      limit: request.limit + 1,
    };
    const found = await this.catalog.query((view) => listCheckpoints(view, filter));
    const { items, next } = pageOf(found, request.limit, ({ key, checkpoint }) =>
      cursorOf(key, checkpoint.name),
    );
    const present = async ({ key, checkpoint }: (typeof items)[number]): Promise<Item[]> => {
      // A branch-scoped token sees only checkpoints on its branch's paths, which the catalog does not know.
      if (confinedTo !== undefined) {
        const session = await this.loader.peek(key);
        if (!session.details || !confine(session, confinedTo).checkpoints.has(checkpoint.name))
          return [];
      }
      const bodies = await this.bodies.bytesIfKept(key, checkpoint.notes ? [checkpoint.notes] : []);
      const notes = bodies?.[0] && new RawJson(bodies[0]);
      return bodies ? [{ session: key, ...checkpointView(checkpoint, notes ?? null) }] : [];
    };
    const batches = batchesOf(items, ({ checkpoint }) => [checkpoint.notes]);
    const views = await listOf(batches, async (batch) =>
      (await pLimit(READS_AT_ONCE).map(batch, present)).flat(),
    );
    return { items: views, next };
  }
}
