// One ref's transcript, and what can be done at each message of it.

import { useCallback, useState, type ReactNode } from 'react';
import { CheckpointDialog } from '../actions/checkpoint-dialog.js';
import { ForkDialog } from '../actions/fork-dialog.js';
import { RestoreDialog } from '../actions/restore-dialog.js';
import type { Passage } from '../answers.js';
import { useLive } from '../session/open-session.js';
import { RefPicker } from '../session/refs.js';
import { useWatched, WhoMoved, type Watched } from '../session/staleness.js';
import { useConnection } from '../shell/connection.js';
import { hasScope } from '../shell/identity.js';
import { Pending } from '../ui/bits.js';
import { Fullness, NextUp, Origin } from './pane-facts.js';
import { Transcript } from './transcript.js';

type Action = 'Checkpoint' | 'Fork' | 'Restore';

const ACTIONS: readonly Action[] = ['Checkpoint', 'Fork', 'Restore'];

/** The entry that a ref means in a pane. */
export function useHead(
  name: string,
  { branch }: Watched,
): { head: string | undefined; error: Error | null } {
  const { data, error } = useLive(['head', name, !branch], async (session) =>
    branch ? null : (await session.transcript({ ref: name, limit: 0 })).head,
  );
  return { head: branch?.head ?? data ?? undefined, error };
}

interface FrameProps {
  readonly name: string;
  readonly label: string;
  readonly watched: Watched;
  readonly head: string | undefined;
  readonly error: Error | null;
  readonly after?: string | undefined;
  readonly at?: string | undefined;
  readonly onChoose: (ref: string) => void;
  /** More facts, above the transcript. */
  readonly children?: ReactNode;
}

export function PaneFrame({
  name,
  label,
  watched,
  head,
  error,
  after,
  at,
  onChoose,
  children,
}: FrameProps): ReactNode {
  const { branch, movedAt, catchUp } = watched;
  const mayWrite = hasScope(useConnection().identity, 'write');
  const [chosen, setChosen] = useState<{ action: Action; passage: Passage }>();
  const isStale = movedAt !== undefined;
  // A fork names an entry and moves no branch, so it is safe from a stale pane.
  const renderActions = useCallback(
    (passage: Passage) =>
      ACTIONS.map((action) => (
        <button
          key={action}
          disabled={isStale && action !== 'Fork'}
          onClick={() => setChosen({ action, passage })}
        >
          {action}
        </button>
      )),
    [isStale],
  );
  const onClose = (): void => setChosen(undefined);
  const forkPoint = after === undefined ? branch?.forkedFrom?.entry : undefined;

  return (
    <section className="pane" aria-label={label}>
      <header className="pane-head">
        <RefPicker label={`Ref of ${label.toLowerCase()}`} value={name} onChoose={onChoose} />
        <p className="quiet origin">
          {branch ? <Origin branch={branch} /> : head && `The path that ends with ${head}`}
        </p>
        {head && <Fullness head={head} />}
      </header>
      {isStale && (
        <p className="banner warning" role="alert">
          <span>
            <WhoMoved name={name} epoch={movedAt} /> This pane shows it as it was, and cannot write
            to it.
          </span>
          <button onClick={catchUp}>Show it as it is now</button>
        </p>
      )}
      {children}
      {head === undefined ? (
        <Pending error={error} />
      ) : (
        <Transcript
          key={`${branch?.epoch ?? head} ${after ?? ''}`}
          {...{ head, after, at }}
          label={`Messages of ${label.toLowerCase()}`}
          on={name}
          hasNames
          renderActions={mayWrite ? renderActions : undefined}
          divider={
            forkPoint === undefined
              ? undefined
              : {
                  entry: forkPoint,
                  content: (
                    <span>
                      <bdi>{name}</bdi> was forked here
                    </span>
                  ),
                }
          }
          empty={after === undefined ? 'No messages yet.' : 'Nothing since they parted.'}
        />
      )}
      {chosen?.action === 'Fork' && <ForkDialog passage={chosen.passage} onClose={onClose} />}
      {chosen?.action === 'Checkpoint' && (
        <CheckpointDialog passage={chosen.passage} branch={branch} onClose={onClose} />
      )}
      {chosen?.action === 'Restore' && (
        <RestoreDialog
          entry={chosen.passage.id}
          branch={branch?.name ?? chosen.passage.branch}
          epoch={branch?.epoch}
          onClose={onClose}
        />
      )}
    </section>
  );
}

export function Pane(props: Pick<FrameProps, 'name' | 'at' | 'onChoose'>): ReactNode {
  const watched = useWatched(props.name);
  return (
    <PaneFrame {...props} {...useHead(props.name, watched)} label="Transcript" watched={watched}>
      <NextUp name={props.name} />
    </PaneFrame>
  );
}
