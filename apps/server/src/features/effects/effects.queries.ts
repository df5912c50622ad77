import { QueryHandler, type IQueryHandler } from '@nestjs/cqrs';
import type { Answer } from '#contract';
import { branchNamed, effectWithId, required, revisionOf, statusAt, type EffectId } from '#domain';
import { SessionHandler, SessionQuery } from '../../platform/cqrs/bus.js';
import { pageByRevision } from '../../platform/http/paging.js';
import type { EffectsQuery } from './effects.dto.js';
import { effectViews } from './effects.views.js';

export class GetEffect extends SessionQuery<EffectId, Answer<'Effect'>> {}
export class ListEffects extends SessionQuery<EffectsQuery, Answer<'EffectPage'>> {}

@QueryHandler(GetEffect)
export class GetEffectHandler extends SessionHandler implements IQueryHandler<GetEffect> {
  async execute({ reach, input: id }: GetEffect): Promise<Answer<'Effect'>> {
    const session = await this.sessions.within(reach);
    const effect = effectWithId(session, id);
    const [view] = await effectViews(this.sessions, session, [effect], { now: Date.now() });
    return { revision: revisionOf(session), ...required(view, 'effect') };
  }
}

@QueryHandler(ListEffects)
export class ListEffectsHandler extends SessionHandler implements IQueryHandler<ListEffects> {
  async execute({ reach, input }: ListEffects): Promise<Answer<'EffectPage'>> {
    const { branch, status, kind } = input;
    const session = await this.sessions.within(reach);
    // A worker with a mistyped branch would wait for ever.
    if (reach.confinedTo === undefined) branchNamed(session, branch);
    const now = Date.now();
    const matching = session.effects
      .valueSeq()
      .filter(
        (effect) =>
          (branch === undefined || branch === effect.owner.branch) &&
          (kind === undefined || kind === effect.kind) &&
          (status === undefined || status.includes(statusAt(effect, now))),
      );
    const { items, next } = pageByRevision(matching, input, ({ queued }) => queued.revision);
    return { items: await effectViews(this.sessions, session, items, { now }), next };
  }
}
