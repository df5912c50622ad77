import { QueryHandler, type IQueryHandler } from '@nestjs/cqrs';
import pLimit from 'p-limit';
import { narrowed } from '#access';
import type { AllCheckpointsQuery, Answer } from '#contract';
import { confine, currentBody } from '#domain';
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
    const present = async ({
      key,
      checkpoint,
      hasErasures,
    }: (typeof items)[number]): Promise<Item[]> => {
      // The catalog knows neither which checkpoints are on a branch's paths, nor the replacements of erased notes.
      const session =
        confinedTo !== undefined || hasErasures ? await this.loader.peek(key) : undefined;
      if (
        session &&
        !(session.details && confine(session, confinedTo).checkpoints.has(checkpoint.name))
      )
        return [];
      if (!checkpoint.notes) return [{ session: key, ...checkpointView(checkpoint, null) }];
      const [notes] = await this.bodies.stored(key, [currentBody(session ?? {}, checkpoint.notes)]);
      return notes ? [{ session: key, ...checkpointView(checkpoint, new RawJson(notes)) }] : [];
    };
    const batches = batchesOf(items, ({ checkpoint }) => [checkpoint.notes]);
    const views = await listOf(batches, async (batch) =>
      (await pLimit(READS_AT_ONCE).map(batch, present)).flat(),
    );
    return { items: views, next };
  }
}
