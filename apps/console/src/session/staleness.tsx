// A pane follows appends, but freezes when someone else rewinds its branch, so that the user notices the change.

import { useState, type ReactNode } from 'react';
import type { GraphBranch } from '../answers.js';
import { When, Who } from '../ui/components.js';
import { useImmutable, useSession } from './open-session.js';

export interface WatchedBranch {
  /** The branch as displayed, which stays frozen after someone else rewinds it. Undefined if the ref is not a branch. */
  readonly branch: GraphBranch | undefined;
  /** Set when someone else has rewound the branch: its new epoch. */
  readonly rewoundAt: number | undefined;
  readonly catchUp: () => void;
}

export function useWatchedBranch(name: string): WatchedBranch {
  const { branches, ownEpochs } = useSession();
  const now = branches.get(name);
  const [seen, setSeen] = useState(now);
  const isStale =
    now && seen?.name === name && now.epoch !== seen.epoch && !ownEpochs.has(now.epoch);
  if (!isStale && seen !== now) setSeen(now);
  return {
    branch: isStale ? seen : now,
    rewoundAt: isStale ? now.epoch : undefined,
    catchUp: () => setSeen(now),
  };
}

/** Says who rewound a branch or erased text from it, and when. An epoch is the revision of the event that started it. */
export function WhoRewound({ name, epoch }: { name: string; epoch: number }): ReactNode {
  const { data } = useImmutable(['event', epoch], (session) =>
    session.log({ after: epoch - 1, limit: 1 }),
  );
  const [event] = data?.items ?? [];
  const branch = <bdi className="mono">{name}</bdi>;
  if (!event) return <>{branch} has been rewound.</>;
  return (
    <>
      <Who actor={event.actor} />{' '}
      {event.type === 'BodiesErased' ? (
        <>erased text from {branch}</>
      ) : 'rewinds' in event.data ? (
        <>imported a log that rewinds {branch}</>
      ) : 'replaceLast' in event.data ? (
        <>replaced the last messages of {branch}</>
      ) : (
        <>
          restored {branch} to {String(event.data.entry)}
        </>
      )}{' '}
      <When time={event.time} />.
    </>
  );
}
