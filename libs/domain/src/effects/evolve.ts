import { locateBodies, type BodyRef } from '../common/bodies.js';
import { isUnclaimed, type Effect, type OwnedEffects } from '../aggregate/effect.js';
import type { BodyIndex, SessionEvent, Stamp } from '../events/session-event.js';
import { branchNamed, effectWithId, positionOf, type Session } from '../aggregate/session.js';

type EffectEvent = Extract<SessionEvent, { type: `Effect${string}` }>;

export const isEffectEvent = (event: SessionEvent): event is EffectEvent =>
  event.type.startsWith('Effect');

export function evolveEffect(session: Session, event: EffectEvent, stamp: Stamp): Session {
  const after = effectsAfter(session, event, stamp).reduce(withEffect, session);
  if (event.type !== 'EffectsCancelled') return after;
  const job = session.jobs.get(event.data.job ?? '');
  if (job?.kind !== 'merge') return after;
  const cancelledEffects = [...(job.cancelledEffects ?? []), ...event.data.effects];
  return { ...after, jobs: after.jobs.set(job.id, { ...job, cancelledEffects }) };
}

function effectsAfter(session: Session, event: EffectEvent, stamp: Stamp): Effect[] {
  const body = (at: BodyIndex | undefined): BodyRef | undefined =>
    at === undefined ? undefined : locateBodies(event)(at);

  if (event.type === 'EffectQueued') {
    const { effect: id, branch, kind, needsApproval, payload } = event.data;
    const owner = positionOf(branchNamed(session, branch));
    const status = needsApproval ? 'awaiting_approval' : 'queued';
    return [{ id, kind, payload: body(payload), needsApproval, owner, status, queued: stamp }];
  }
  if (event.type === 'EffectsCancelled') {
    const { effects, cause, reason } = event.data;
    const cancellation = { stamp, cause, reason: body(reason) };
    return effects.map((id) => ({
      ...effectWithId(session, id),
      status: 'cancelled',
      cancellation,
    }));
  }

  const effect = effectWithId(session, event.data.effect);
  switch (event.type) {
    case 'EffectApproved':
    case 'EffectDenied': {
      const status = event.type === 'EffectApproved' ? 'approved' : 'denied';
      return [{ ...effect, status, decision: { stamp, reason: body(event.data.reason) } }];
    }
    case 'EffectClaimed':
      return [
        { ...effect, status: 'claimed', claim: { stamp, leaseUntil: event.data.leaseUntil } },
      ];
    case 'EffectCompleted': {
      const { failed, result } = event.data;
      const completion = { stamp, result: body(result) };
      return [{ ...effect, status: failed ? 'failed' : 'completed', completion }];
    }
  }
}

function withEffect(session: Session, effect: Effect): Session {
  const { id, status, owner } = effect;
  const branch = branchNamed(session, owner.branch);
  const { unclaimed, claimed, completed } = branch.effects;
  const effects: OwnedEffects = {
    unclaimed: isUnclaimed(effect) ? unclaimed.add(id) : unclaimed.delete(id),
    claimed: status === 'claimed' ? claimed.add(id) : claimed.delete(id),
    completed: status === 'completed' ? completed.push(id) : completed,
  };
  return {
    ...session,
    effects: session.effects.set(id, effect),
    branches: session.branches.set(branch.name, { ...branch, effects }),
  };
}
