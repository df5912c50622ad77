// The session as it was when one event had just happened.

import type { ReactNode } from 'react';
import type { ReplayStep, Session } from '#client';
import { StateChanges } from '../compare/state-changes.js';
import { useFixed } from '../session/open-session.js';
import { BranchLink } from '../session/refs.js';
import { hasCode } from '../connection/connection.js';
import { Fullness } from '../transcript/pane-header.js';
import { Fold, Plain } from '../ui/plain-text.js';
import { Transcript } from '../transcript/transcript.js';
import { Pending, Who } from '../ui/components.js';
import { indented } from '../ui/exact-json.js';
import { counted, localTime } from '../ui/text.js';
import { sentenceOf } from './sentences.js';

/** The API counts from after a revision, and there is none before the first. */
export const startingAt = (revision: number): number | undefined =>
  revision > 0 ? revision - 1 : undefined;

async function stepAt(
  session: Session,
  revision: number,
  usual: string,
): Promise<{ step?: ReplayStep; head?: string }> {
  const [step] = (await session.replay({ after: startingAt(revision), limit: 1 })).items;
  if (!step || step.move) return { step, head: step?.move?.head };
  try {
    const ref = `${step.branch ?? usual}@${step.revision}`;
    return { step, head: (await session.transcript({ ref, limit: 0 })).head };
  } catch (error) {
    if (hasCode(error, 'ref_not_found')) return { step };
    throw error;
  }
}

/** `usual` is the branch to show for an event that is of none. */
export function Replay({ revision, usual }: { revision: number; usual: string }): ReactNode {
  const { data, error } = useFixed(
    ['step', revision, usual],
    (session) => stepAt(session, revision, usual),
    { keepsLast: true },
  );
  if (!data) return <Pending error={error} />;
  const { step, head } = data;
  if (!step) return <p className="empty">There is no event from revision {revision} on.</p>;
  const { move, actor, time, type, hash } = step;
  const branch = step.branch ?? usual;
  return (
    <>
      <header className="pane-head">
        <BranchLink name={branch} />
        <p className="origin">
          <span className="strong">
            <Who actor={actor} />
          </span>{' '}
          <bdi>{sentenceOf(step)}</bdi>
        </p>
        {head && <Fullness head={head} />}
      </header>
      <div className="side-facts">
        <Fold className="call" label={`${step.revision} · ${type} · ${localTime(time)}`}>
          {() => <Plain text={indented({ hash, ...step.data })} />}
        </Fold>
        {move && move.removed.count > 0 && (
          <Fold
            className="call"
            label={<del>{counted(move.removed.count, 'entry', 'entries')} left the path</del>}
          >
            {() => (
              <Plain
                text={move.removed.entries
                  .map(({ id, role, kind, preview }) => `${id} ${role ?? kind}: ${preview}`)
                  .join('\n')}
              />
            )}
          </Fold>
        )}
        <StateChanges changes={move?.stateChanges ?? []} />
      </div>
      {head && (
        <Transcript
          key={head}
          label="Messages at that revision"
          head={head}
          on={head}
          divider={
            move?.before && move.added.count > 0
              ? { entry: move.before, content: 'Added by this event' }
              : undefined
          }
          empty="No messages yet."
        />
      )}
    </>
  );
}
