import { QueryHandler, type IQueryHandler } from '@nestjs/cqrs';
import type { Answer, EffectsQuery } from '#contract';
import {
  branchNamed,
  effectId,
  effectWithId,
  required,
  revisionOf,
  statusAt,
  type Effect,
  type EffectId,
} from '#domain';
import type { Streamed } from '#json';
import { batchesOf, BodyReader, paced, SessionLoader } from '#session-store';
import { SessionQuery } from '../../platform/cqrs/bus.js';
import { listOf } from '../../platform/http/lists.js';
import { pageOf, revisionIn } from '../../platform/http/paging.js';
import { effectViews, refsIn } from './effects.views.js';

export class GetEffect extends SessionQuery<{ id: EffectId }, Answer<'Effect'>> {}
export class ListEffects extends SessionQuery<EffectsQuery, Streamed<Answer<'EffectPage'>>> {}

@QueryHandler(GetEffect)
export class GetEffectHandler implements IQueryHandler<GetEffect> {
  constructor(
    private readonly loader: SessionLoader,
    private readonly bodies: BodyReader,
  ) {}

  async execute({ input }: GetEffect): Promise<Answer<'Effect'>> {
    const session = await this.loader.load(input);
    const effect = effectWithId(session, input.request.id);
    const [view] = await effectViews(this.bodies, session, [effect], { now: Date.now() });
    return { revision: revisionOf(session), ...required(view, 'effect') };
  }
}

@QueryHandler(ListEffects)
export class ListEffectsHandler implements IQueryHandler<ListEffects> {
  constructor(
    private readonly loader: SessionLoader,
    private readonly bodies: BodyReader,
  ) {}

  async execute({ input }: ListEffects): Promise<Streamed<Answer<'EffectPage'>>> {
    const { branch, status, kind, limit } = input.request;
    const session = await this.loader.load(input);
    // Refuse an unknown branch, or a worker that mistyped its name would poll an empty list for ever.
    if (input.confinedTo === undefined) branchNamed(session, branch);
    const now = Date.now();
    const after = revisionIn(input.request);
    const effects = session.effects.values(
      'ascending',
      after === undefined ? after : effectId(after),
    );
    const matching: Effect[] = [];
    for await (const effect of paced(effects)) {
      const matches =
        (branch === undefined || branch === effect.owner.branch) &&
        (kind === undefined || kind === effect.kind) &&
        (status === undefined || status.includes(statusAt(session, effect, now)));
      if (matches && matching.push(effect) > limit) break;
    }
    const { items, next } = pageOf(matching, limit, ({ queued }) => queued.revision);
    const views = await listOf(batchesOf(items, refsIn), (batch) =>
      effectViews(this.bodies, session, batch, { now }),
    );
    return { items: views, next };
  }
}
