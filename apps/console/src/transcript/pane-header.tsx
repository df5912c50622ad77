// The details above a transcript: where the branch was forked, its open work, and how full its context is.

import type { ReactNode } from 'react';
import type { GraphBranch } from '../answers.js';
import { useSession } from '../session/open-session.js';
import { CheckpointLink, EntryLink, RefTag } from '../session/refs.js';
import { Link } from '../ui/route.js';
import { When, Who } from '../ui/components.js';
import { counted, formatNumber, noteIn } from '../ui/text.js';
import { useOutline } from '../session/use-transcript.js';

export function ContextUsage({ head }: { head: string }): ReactNode {
  const { data } = useOutline(head);
  if (!data) return null;
  const { tokens, contextWindow } = data;
  if (contextWindow === null)
    return (
      <span className="fullness" title="The state names no contextWindow">
        {counted(tokens, 'token')}
      </span>
    );
  return (
    <span className="fullness">
      <meter
        aria-label="Context window"
        value={tokens / contextWindow}
        low={0.7}
        high={0.9}
        optimum={0}
      />
      {formatNumber(tokens)} of {formatNumber(contextWindow)} tokens
    </span>
  );
}

export function Origin({ branch }: { branch: GraphBranch }): ReactNode {
  const { name, title, forkedFrom, createdBy, createdAt, archived } = branch;
  const { graph } = useSession();
  // For a branch that was forked from an entry id, show the branch on which that entry was written.
  const source =
    forkedFrom?.ref === forkedFrom?.entry
      ? graph.nodes.find(({ id }) => id === forkedFrom?.entry)?.branch
      : forkedFrom?.ref;
  return (
    <>
      {archived && <span className="tag">archived</span>}{' '}
      {title !== null && (
        <>
          <bdi className="name strong" title={title}>
            {title}
          </bdi>{' '}
          ·{' '}
        </>
      )}
      {forkedFrom ? (
        <>
          Forked from{' '}
          {source !== undefined && (
            <>
              <RefTag name={source} /> at{' '}
            </>
          )}
          <EntryLink id={forkedFrom.entry} on={name} />
        </>
      ) : (
        'Started'
      )}{' '}
      by <Who actor={createdBy} /> <When time={createdAt} />
    </>
  );
}

export function OpenWork({ name }: { name: string }): ReactNode {
  const { session, checkpoints, openEffects } = useSession();
  const [noted] = checkpoints
    .filter(
      ({ branch, name: own, notes }) =>
        (own === name || branch === name) &&
        (noteIn(notes, 'nextAction') || noteIn(notes, 'blockers')),
    )
    .sort((a, b) => b.revision - a.revision);
  const effects = openEffects.filter(({ branch }) => branch === name);
  const waiting = effects.filter(({ status }) => status === 'awaiting_approval').length;
  if (!noted && effects.length === 0) return null;
  const [next, blockers] = [noteIn(noted?.notes, 'nextAction'), noteIn(noted?.notes, 'blockers')];
  return (
    <div className="next-up">
      {effects.length > 0 && (
        <p>
          This branch owns{' '}
          <Link to={{ session: session.key, view: 'effects', ref: name }}>
            {counted(effects.length, 'open effect')}
          </Link>
          {waiting > 0 && `, ${waiting} waiting for approval`}.
        </p>
      )}
      {noted && (
        <p className="clip" title={[next, blockers].join('\n')}>
          <CheckpointLink name={noted.name} />
          {next && (
            <>
              {' '}
              Next: <bdi className="strong">{next}</bdi>
            </>
          )}
          {blockers && (
            <>
              {' '}
              · Blocked by: <bdi className="strong">{blockers}</bdi>
            </>
          )}
        </p>
      )}
    </div>
  );
}
