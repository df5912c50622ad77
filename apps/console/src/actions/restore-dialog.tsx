import { useState, type ReactNode } from 'react';
import type { RestorePlan } from '../answers.js';
import { EffectLine } from '../effects/effect-line.js';
import { useLive, useSession, useWrite } from '../session/open-session.js';
import { BranchPicker, EntryLink } from '../session/refs.js';
import { useWatchedBranch, WhoRewound } from '../session/staleness.js';
import { Loading } from '../ui/components.js';
import { Dialog } from '../ui/dialog.js';
import { inOneLine } from '../ui/exact-json.js';
import { counted } from '../ui/text.js';
import { OpenCallWarning } from './fields.js';

const MAX_SHOWN = 5;

interface EffectsProps {
  readonly heading: string;
  readonly tone: string;
  readonly ids: readonly string[];
}

function Effects({ heading, tone, ids }: EffectsProps): ReactNode {
  return (
    ids.length > 0 && (
      <section className={`consequence ${tone}`} aria-label={heading}>
        <h3>{heading}</h3>
        {ids.slice(-MAX_SHOWN).map((id) => (
          <EffectLine key={id} id={id} />
        ))}
        {ids.length > MAX_SHOWN && (
          <p className="quiet">and {counted(ids.length - MAX_SHOWN, 'earlier effect')}</p>
        )}
      </section>
    )
  );
}

function Consequences({ plan }: { plan: RestorePlan }): ReactNode {
  const { leaves, brings, head, cancelledEffects, claimedEffects, completedEffects, failedJobs } =
    plan;
  const hasEffects = [cancelledEffects, claimedEffects, completedEffects].some(
    (ids) => ids.length > 0,
  );
  return (
    <>
      <p>
        It takes {counted(leaves, 'message')} out of the conversation
        {brings > 0 && `, and brings in ${counted(brings, 'other')}`}. Nothing is deleted: a restore
        to {head} brings the messages back.
      </p>
      <Effects heading="Will be cancelled, for good" tone="warning" ids={cancelledEffects} />
      <Effects
        heading="Cannot be stopped: a worker has claimed it"
        tone="danger"
        ids={claimedEffects}
      />
      <Effects heading="Cannot be undone: it has happened" tone="danger" ids={completedEffects} />
      {failedJobs.length > 0 && (
        <p className="banner warning">
          These unfinished merges or compactions will fail: {failedJobs.join(', ')}.
        </p>
      )}
      <p className="quiet">
        {!hasEffects && 'The branch has no effects to cancel. '}What tools have done to files and to
        the world stays as it is.
      </p>
    </>
  );
}

interface Props {
  readonly entry: string;
  readonly branch: string;
  /** The epoch of the branch as it is displayed. Undefined if no branch is displayed, and the user then picks one. */
  readonly epoch: number | undefined;
  readonly onClose: () => void;
  /** Extra warnings to show at the top of the dialog. */
  readonly children?: ReactNode;
}

export function RestoreDialog(props: Props): ReactNode {
  const { entry, branch: first, epoch: shownEpoch, onClose, children } = props;
  const { session, onRewound, announce } = useSession();
  const [branch, setBranch] = useState(first);
  const [dropsGrants, setDropsGrants] = useState(false);
  const watched = useWatchedBranch(branch);
  // Require an unchanged epoch, not version: appends change the version, so a busy branch could never be restored.
  const ifEpoch = shownEpoch ?? watched.branch?.epoch;
  const { data: plan, error } = useLive(['restore', branch, entry], () =>
    session.planRestore(entry, { branch }),
  );
  const restore = useWrite(
    async () => {
      const answer = await session.restore(entry, {
        branch,
        ifEpoch,
        grants: dropsGrants ? 'drop' : 'keep',
      });
      onRewound(answer.epoch);
      onClose();
      return answer;
    },
    ({ before, cancelledEffects: { length } }) =>
      announce(
        <>
          Restored <bdi>{branch}</bdi> to {entry}
          {length > 0 && `, and cancelled ${counted(length, 'effect')}`}. The path that it left ends
          with <EntryLink id={before} />.
        </>,
      ),
  );
  const isStale = plan !== undefined && plan.epoch !== ifEpoch && !restore.isPending;

  return (
    <Dialog
      title={`Restore ${branch} to ${entry}`}
      action="Restore"
      isDisabled={!plan || isStale || restore.isPending}
      error={isStale ? null : restore.error}
      onSubmit={restore.mutate}
      onClose={onClose}
    >
      {children}
      {shownEpoch === undefined && (
        <BranchPicker label="Branch to move" value={branch} onChoose={setBranch} />
      )}
      {isStale ? (
        <p className="banner danger" role="alert">
          <span>
            <WhoRewound name={branch} epoch={plan.epoch} /> Nothing was written. Look at it again
            first.
          </span>
        </p>
      ) : plan ? (
        <Consequences plan={plan} />
      ) : (
        <Loading error={error} />
      )}
      {plan && plan.revivedGrants.length > 0 && (
        <section className="consequence warning">
          <h3>Grants that were taken away will hold again</h3>
          <pre>{plan.revivedGrants.map(inOneLine).join('\n')}</pre>
          <label className="choice">
            <input
              type="checkbox"
              checked={dropsGrants}
              onChange={({ target }) => setDropsGrants(target.checked)}
            />
            Restore with no grants at all
          </label>
        </section>
      )}
      <OpenCallWarning entry={entry} />
    </Dialog>
  );
}
