// Shows the session as it was just after one event.

import type { ReactNode } from 'react';
import type { ReplayStep, Session } from '#client';
import { StateChanges } from '../compare/state-changes.js';
import { useImmutable } from '../session/open-session.js';
import { BranchLink } from '../session/refs.js';
import { hasCode } from '../connection/connection.js';
import { ContextUsage } from '../transcript/pane-header.js';
import { Collapsible, PlainText } from '../ui/plain-text.js';
import { Transcript } from '../transcript/transcript.js';
import { Loading, Who } from '../ui/components.js';
import { indented } from '../ui/exact-json.js';
import { counted, localTime } from '../ui/text.js';
import { sentenceOf } from './sentences.js';

/** Returns the `after` parameter that makes a list start at `revision`. For revision 0 it must be left out. */
export const revisionBefore = (revision: number): number | undefined =>
  revision > 0 ? revision - 1 : undefined;

async function stepAt(
  session: Session,
  revision: number,
  defaultBranch: string,
): Promise<{ step?: ReplayStep; head?: string }> {
  const [step] = (await session.replay({ after: revisionBefore(revision), limit: 1 })).items;
  if (!step || step.move) return { step, head: step?.move?.head };
  try {
    const ref = `${step.branch ?? defaultBranch}@${step.revision}`;
    return { step, head: (await session.transcript({ ref, limit: 0 })).head };
  } catch (error) {
    if (hasCode(error, 'ref_not_found')) return { step };
    throw error;
  }
}

/** Shows one event with its branch's transcript. `defaultBranch` is shown for an event that has no branch. */
export function Replay({
  revision,
  defaultBranch,
}: {
  revision: number;
  defaultBranch: string;
}): ReactNode {
  const { data, error } = useImmutable(
    ['step', revision, defaultBranch],
    (session) => stepAt(session, revision, defaultBranch),
    { keepPrevious: true },
  );
  if (!data) return <Loading error={error} />;
  const { step, head } = data;
  if (!step) return <p className="empty">There is no event from revision {revision} on.</p>;
  const { move, actor, time, type, hash } = step;
  const branch = step.branch ?? defaultBranch;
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
        {head && <ContextUsage head={head} />}
      </header>
      <div className="side-facts">
        <Collapsible className="call" label={`${step.revision} · ${type} · ${localTime(time)}`}>
          {() => <PlainText text={indented({ hash, ...step.data })} />}
        </Collapsible>
        {move && move.removed.count > 0 && (
          <Collapsible
            className="call"
            label={<del>{counted(move.removed.count, 'entry', 'entries')} left the path</del>}
          >
            {() => (
              <PlainText
                text={move.removed.entries
                  .map(({ id, role, kind, preview }) => `${id} ${role ?? kind}: ${preview}`)
                  .join('\n')}
              />
            )}
          </Collapsible>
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
