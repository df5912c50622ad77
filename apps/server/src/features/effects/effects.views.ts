import type { Answer } from '#contract';
import { statusAt, type BodyRef, type Effect, type Session, type Verdict } from '#domain';
import type { BodyReader } from '#session-store';

type View = Answer<'EffectPage'>['items'][number];

export function refsIn({
  payload,
  approval,
  denial,
  completion,
  cancellation,
}: Effect): (BodyRef | undefined)[] {
  return [payload, approval?.reason, denial?.reason, completion?.result, cancellation?.reason];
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
  const verdictView = (verdict: Verdict | undefined): View['decision'] =>
    verdict ? { ...verdict.stamp, reason: prose(verdict.reason) } : null;

  return effects.map((effect) => {
    const { id, kind, needsApproval, owner, queued } = effect;
    const { approval, denial, claim, completion, cancellation } = effect;
    return {
      id,
      kind,
      status: statusAt(session, effect, now),
      ...owner,
      needsApproval,
      payload: exact(effect.payload),
      queued,
      decision: verdictView(denial ?? approval),
      approval: verdictView(approval),
      denial: verdictView(denial),
      claim: claim ? { ...claim.stamp, leaseUntil: claim.leaseUntil } : null,
      completion: completion ? { ...completion.stamp, result: exact(completion.result) } : null,
      cancellation: cancellation
        ? { ...cancellation.stamp, cause: cancellation.cause, reason: prose(cancellation.reason) }
        : null,
    };
  });
}
