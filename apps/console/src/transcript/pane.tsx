// A pane shows one ref's transcript, with action buttons at each message.

import { useCallback, useState, type ReactNode } from 'react';
import { ActionDialog, actionsOf, type Action } from '../actions/action-dialog.js';
import type { Passage } from '../answers.js';
import { useLive, useSession } from '../session/open-session.js';
import { RefPicker } from '../session/refs.js';
import { useWatchedBranch, WhoRewound, type WatchedBranch } from '../session/staleness.js';
import { useConnection } from '../connection/connection.js';
import { Loading } from '../ui/components.js';
import { ContextUsage, OpenWork, Origin } from './pane-header.js';
import { Transcript } from './transcript.js';

/** Resolves a ref to the id of the last entry that the pane should show. */
export function useHead(
  name: string,
  { branch }: WatchedBranch,
): { head: string | undefined; error: Error | null } {
  const { data, error } = useLive(['head', name, !branch], async (session) =>
    branch ? null : (await session.transcript({ ref: name, limit: 0 })).head,
  );
  return { head: branch?.head ?? data ?? undefined, error };
}

interface FrameProps {
  readonly name: string;
  readonly label: string;
  readonly watched: WatchedBranch;
  readonly head: string | undefined;
  readonly error: Error | null;
  readonly after?: string | undefined;
  readonly at?: string | undefined;
  readonly onChoose: (ref: string) => void;
  /** Extra details to show above the transcript. */
  readonly children?: ReactNode;
}

export function PaneFrame(props: FrameProps): ReactNode {
  const { name, label, watched, head, error, after, at, onChoose, children } = props;
  const { branch, rewoundAt, catchUp } = watched;
  const { identity } = useConnection();
  const [chosen, setChosen] = useState<{ name: string; action: Action; passage: Passage }>();
  // The pane stays mounted when its ref changes, so that the picker keeps the focus. Close any open dialog.
  if (chosen && chosen.name !== name) setChosen(undefined);
  const isStale = rewoundAt !== undefined;
  // Forking stays enabled in a stale pane, because it starts from an entry id and moves no branch.
  const renderActions = useCallback(
    (passage: Passage) =>
      actionsOf(identity).map((action) => (
        <button
          key={action}
          disabled={isStale && action !== 'Fork'}
          onClick={() => setChosen({ name, action, passage })}
        >
          {action}
        </button>
      )),
    [identity, isStale, name],
  );
  // The epoch is the transcript's React key, so that the scroll position survives appends and is reset by a rewind.
  const { branches } = useSession();
  const epoch = (branch ?? branches.get(name.replace(/(~\d*)+$/, '')))?.epoch;
  const forkPoint = after === undefined ? branch?.forkedFrom?.entry : undefined;
  const forkedHere = (
    <span>
      <bdi className="name">{name}</bdi> was forked here
    </span>
  );

  return (
    <section className="pane" aria-label={label}>
      <header className="pane-head">
        <RefPicker label={`Ref of ${label.toLowerCase()}`} value={name} onChoose={onChoose} />
        <p className="quiet origin">
          {branch ? <Origin branch={branch} /> : head && `The path that ends with ${head}`}
        </p>
        {head && <ContextUsage head={head} />}
      </header>
      {isStale && (
        <p className="banner warning" role="alert">
          <span>
            <WhoRewound name={name} epoch={rewoundAt} /> This pane shows it as it was, and cannot
            write to it.
          </span>
          <button onClick={catchUp}>Show it as it is now</button>
        </p>
      )}
      {children}
      {head === undefined ? (
        <Loading error={error} />
      ) : (
        <Transcript
          key={`${name} ${epoch ?? head} ${after ?? ''}`}
          {...{ head, after, at }}
          label={`Messages of ${label.toLowerCase()}`}
          on={name}
          hasNames
          renderActions={renderActions}
          divider={forkPoint === undefined ? undefined : { entry: forkPoint, content: forkedHere }}
          empty={after === undefined ? 'No messages yet.' : 'Nothing since they parted.'}
        />
      )}
      {chosen && <ActionDialog {...chosen} shown={branch} onClose={() => setChosen(undefined)} />}
    </section>
  );
}

export function Pane(props: Pick<FrameProps, 'name' | 'at' | 'onChoose'>): ReactNode {
  const watched = useWatchedBranch(props.name);
  return (
    <PaneFrame {...props} {...useHead(props.name, watched)} label="Transcript" watched={watched}>
      <OpenWork name={props.name} />
    </PaneFrame>
  );
}
