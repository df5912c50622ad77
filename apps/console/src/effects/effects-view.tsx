import { useInfiniteQuery } from '@tanstack/react-query';
import { useState, type ReactNode } from 'react';
import { answerText, type Effect, type Page } from '#client';
import type { ListedEffect } from '../answers.js';
import { liveKey, useSession, useWrite } from '../session/open-session.js';
import { BranchLink, EntryLink } from '../session/refs.js';
import { useHasScope } from '../connection/connection.js';
import { PlainText } from '../ui/plain-text.js';
import { Failure, Loading, When, Who } from '../ui/components.js';
import { indented, parseExactly } from '../ui/exact-json.js';
import { BY_CURSOR, ShowMore } from '../ui/paging.js';
import { useThrottled } from '../ui/use-throttled.js';
import { ENDED_STATUSES, OPEN_STATUSES, StatusTag } from './statuses.js';

type Shown = Omit<ListedEffect, 'payload'> & { payload: string | undefined };

interface Props {
  readonly effect: Shown;
  /** The index of this approval request in the displayed list. */
  readonly position: number;
}

const SETTLE_MS = 800;

function Decision({ effect: { id, kind, branch }, position }: Props): ReactNode {
  // Briefly disable Approve and Deny on a card that has just moved, so that a double click cannot hit two requests.
  const hasJustMoved = useThrottled(position, SETTLE_MS) !== position;
  const { announce } = useSession();
  const [reason, setReason] = useState('');
  // No fence is needed, because a rewind cancels the effect. The effect's own epoch is out of date after an erasure.
  const decide = useWrite(
    (session, method: 'approveEffect' | 'denyEffect') =>
      session[method](id, { branch, reason: reason.trim() || undefined }),
    ({ status }) => announce(`${kind} (${id}) is ${status}.`),
  );
  const isDisabled = decide.isPending || hasJustMoved;
  const mayDecide = useHasScope('approve');
  if (!mayDecide)
    return <p className="quiet">To decide, sign in with a token that has the scope “approve”.</p>;
  return (
    <>
      <div className="buttons">
        <input
          aria-label="Reason"
          placeholder="Reason (optional)"
          value={reason}
          onChange={({ target }) => setReason(target.value)}
        />
        <button disabled={isDisabled} onClick={() => decide.mutate('denyEffect')}>
          Deny
        </button>
        <button
          className="primary"
          disabled={isDisabled}
          onClick={() => decide.mutate('approveEffect')}
        >
          Approve
        </button>
      </div>
      <Failure error={decide.error} />
    </>
  );
}

function EffectCard({ effect, position }: Props): ReactNode {
  const { id, kind, status, branch, head, payload, approval, denial, cancellation } = effect;
  const isWaiting = status === 'awaiting_approval';
  const steps = [
    ['Queued', effect.queued, null],
    ['Approved', approval, approval?.reason],
    ['Denied', denial, denial?.reason],
    ['Claimed', effect.claim, null],
    ['Reported', effect.completion, null],
    ['Cancelled', cancellation, cancellation?.reason ?? cancellation?.cause],
  ] as const;
  return (
    <article className="card effect" aria-label={`Effect ${id}`}>
      <h3>
        <bdi>{kind}</bdi> <StatusTag status={status} />
        <span className="quiet owner">
          {id} · owned by <BranchLink name={branch} /> at <EntryLink id={head} />
        </span>
      </h3>
      {payload !== undefined && (
        <div>
          <PlainText text={payload} isFolded={!isWaiting} />
        </div>
      )}
      <p className="quiet">
        {steps.map(
          ([done, stamp, reason]) =>
            stamp && (
              <span key={done}>
                {done} by <Who actor={stamp.actor} /> <When time={stamp.time} />
                {reason && (
                  <>
                    : <bdi>{reason}</bdi>
                  </>
                )}
                .{' '}
              </span>
            ),
        )}
      </p>
      {isWaiting && <Decision effect={effect} position={position} />}
    </article>
  );
}

interface GroupProps {
  readonly heading: string;
  readonly status: readonly Effect['status'][];
  readonly empty?: string;
}

function Group({ heading, status, empty }: GroupProps): ReactNode {
  const { session } = useSession();
  const pages = useInfiniteQuery({
    ...BY_CURSOR,
    queryKey: liveKey(session, 'effects', status),
    queryFn: async ({ pageParam: cursor }): Promise<Page<Shown>> => {
      const page = await session.effects({ status, cursor, limit: 25 });
      const exact = (parseExactly(answerText(page)) as typeof page).items;
      const items = page.items.map((one, at) => ({
        ...one,
        payload: one.payload === null ? undefined : indented(exact[at]?.payload),
      }));
      return { ...page, items };
    },
  });
  const effects = pages.data?.pages.flatMap(({ items }) => items);
  if (!effects) return <Loading error={pages.error} />;
  if (effects.length === 0 && empty === undefined) return null;
  return (
    <section className="group" aria-label={heading}>
      <h2>{heading}</h2>
      {effects.length === 0 && <p className="quiet">{empty}</p>}
      {effects.map((effect, position) => (
        <EffectCard key={effect.id} effect={effect} position={position} />
      ))}
      <ShowMore of={pages} />
    </section>
  );
}

export function EffectsView(): ReactNode {
  return (
    <div className="page">
      <Group
        heading="Waiting for approval"
        status={['awaiting_approval']}
        empty="Nothing waits. An agent queues an effect for what it does to the world, such as sending an email, and can ask for approval first."
      />
      <Group
        heading="Under way"
        status={OPEN_STATUSES.filter((status) => status !== 'awaiting_approval')}
      />
      <Group heading="Imported, and on hold" status={['held']} />
      <Group heading="Ended" status={ENDED_STATUSES} />
    </div>
  );
}
