import type { Answer } from '#contract';
import { statusAt, type BodyRef, type Effect, type Session } from '#domain';
import type { BodyReader } from '#session-store';

type View = Answer<'EffectPage'>['items'][number];

export function refsIn({
  payload,
  decision,
  completion,
  cancellation,
}: Effect): (BodyRef | undefined)[] {
  return [payload, decision?.reason, completion?.result, cancellation?.reason];
}

/** Converts side effects to their API form. Their payloads, results and reasons are null if `shown` is false. */
export async function effectViews(
  reader: BodyReader,
  session: Session,
  effects: readonly Effect[],
  { now, shown = true }: { now: number; shown?: boolean },
): Promise<View[]> {
  const bodies = await reader.load(session, shown ? effects.flatMap(refsIn) : []);
  const exact = (ref: BodyRef | undefined): unknown => (shown ? bodies.exact(ref) : null);
  const prose = (ref: BodyRef | undefined): string | null =>
    ref && shown ? (bodies.parsed(ref) as string) : null;

  return effects.map((effect) => {
    const { id, kind, needsApproval, owner, queued, decision, claim, completion, cancellation } =
      effect;
    return {
      id,
      kind,
      status: statusAt(effect, now),
      ...owner,
      needsApproval,
      payload: exact(effect.payload),
      queued,
      decision: decision ? { ...decision.stamp, reason: prose(decision.reason) } : null,
      claim: claim ? { ...claim.stamp, leaseUntil: claim.leaseUntil } : null,
      completion: completion ? { ...completion.stamp, result: exact(completion.result) } : null,
      cancellation: cancellation
        ? { ...cancellation.stamp, cause: cancellation.cause, reason: prose(cancellation.reason) }
        : null,
    };
  });
}
