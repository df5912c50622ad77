import { useQuery, useQueryClient } from '@tanstack/react-query';
import { useEffect, useMemo, useState, type ReactNode } from 'react';
import type { Session, SessionInfo } from '#client';
import { SessionAudit } from '../audit/session-audit.js';
import { CompareView } from '../compare/compare-view.js';
import { EffectsView } from '../effects/effects-view.js';
import { OPEN_STATUSES } from '../effects/statuses.js';
import { GraphPane } from '../graph/graph-pane.js';
import { MergeView } from '../merge/merge-view.js';
import { hasCode, useConnection } from '../connection/connection.js';
import { navigate, Link, useRoute } from '../ui/route.js';
import { Pane } from '../transcript/pane.js';
import { Loading, When, Who } from '../ui/components.js';
import { liveKey, SessionContext, useSession, type OpenSession } from '../session/open-session.js';
import { useFollowing } from '../session/use-following.js';

type Overview = Pick<OpenSession, 'graph' | 'checkpoints' | 'openEffects'> & {
  readonly info: SessionInfo;
};

const TABS = {
  graph: 'Graph',
  transcript: 'Transcript',
  compare: 'Compare',
  merge: 'Merge',
  effects: 'Effects',
  audit: 'Audit',
};

async function overviewOf(session: Session): Promise<Overview> {
  // Fetch this first: live updates start at its revision, so they cover any change made during the requests below.
  const info = await session.get();
  const [tree, { items: checkpoints }, { items: openEffects }] = await Promise.all([
    session.graph().catch((error: unknown) => {
      if (!hasCode(error, 'forbidden')) throw error;
    }),
    session.checkpoints({ limit: 1000 }),
    session.effects({ status: OPEN_STATUSES, limit: 1000 }),
  ]);
  // A branch-scoped token may not read the graph, so build one without nodes from the lists that it may read.
  const graph = tree ?? {
    revision: info.revision,
    branches: (await session.branches()).items,
    checkpoints,
    nodes: [],
  };
  return { info, graph, checkpoints, openEffects };
}

function View({ view, shown }: { view: string; shown: string }): ReactNode {
  const route = useRoute();
  if (view === 'compare') return <CompareView left={shown} />;
  if (view === 'merge') return <MergeView shown={shown} />;
  if (view === 'effects') return <EffectsView />;
  if (view === 'audit') return <SessionAudit />;
  return (
    <div className={`split tree ${view === 'graph' ? 'shows-graph' : ''}`}>
      <GraphPane shown={shown} />
      <Pane
        name={shown}
        at={route.at}
        onChoose={(ref) => navigate({ session: route.session, ref })}
      />
    </div>
  );
}

function Tabs({ view, shown }: { view: string; shown: string }): ReactNode {
  const { session, openEffects } = useSession();
  const waiting = openEffects.filter(({ status }) => status === 'awaiting_approval').length;
  return (
    <nav className="tabs" aria-label="Views">
      {Object.entries(TABS).map(([name, label]) => (
        <Link
          key={name}
          className={`tab-${name}`}
          to={{ session: session.key, view: name === 'transcript' ? undefined : name, ref: shown }}
          aria-current={name === view && 'page'}
        >
          {label}
          {name === 'effects' && waiting > 0 && (
            <span className="count" title="Waiting for approval">
              {waiting}
            </span>
          )}
        </Link>
      ))}
    </nav>
  );
}

function Loaded({ session, overview }: { session: Session; overview: Overview }): ReactNode {
  const { info, graph, checkpoints, openEffects } = overview;
  const route = useRoute();
  const { view = 'transcript', ref: shown = info.activeBranch } = route;
  // Put the ref into the URL, so that the page stays on this branch if someone switches the active one.
  useEffect(() => {
    if (route.ref === undefined) navigate({ ...route, ref: shown }, { replace: true });
  }, [route, shown]);

  const [ownEpochs, setOwnEpochs] = useState<ReadonlySet<number>>(new Set());
  const [notice, announce] = useState<ReactNode>();
  const open = useMemo(
    (): OpenSession => ({
      session,
      graph,
      branches: new Map(graph.branches.map((branch) => [branch.name, branch])),
      checkpoints,
      openEffects,
      ownEpochs,
      onRewound: (epoch) => setOwnEpochs((others) => new Set(others).add(epoch)),
      announce,
    }),
    [session, graph, checkpoints, openEffects, ownEpochs],
  );
  return (
    <SessionContext value={open}>
      <header className="session-head">
        <h1 className="clip">
          <bdi>{info.title ?? info.key}</bdi>{' '}
          {info.title !== null && <bdi className="mono quiet">{info.key}</bdi>}
        </h1>
        <Tabs view={view} shown={shown} />
      </header>
      <main className="workspace">
        <View view={view} shown={shown} />
      </main>
      <div className="notice" role="status">
        {notice && (
          <p>
            <span>{notice}</span>
            <button onClick={() => announce(undefined)}>Dismiss</button>
          </p>
        )}
      </div>
    </SessionContext>
  );
}

export function SessionPage({ sessionKey }: { sessionKey: string }): ReactNode {
  const { client } = useConnection();
  const cache = useQueryClient();
  const session = useMemo(() => client.session(sessionKey), [client, sessionKey]);
  const { data, error } = useQuery({
    queryKey: liveKey(session, 'overview'),
    queryFn: () => overviewOf(session),
  });
  const { deletion, hasHistoryChanged } = useFollowing(session, data?.info.revision);
  // Drop the cache on leaving: a session that is deleted and created again reuses its entry ids.
  useEffect(
    () => () => cache.removeQueries({ queryKey: ['session', sessionKey] }),
    [cache, sessionKey],
  );

  // A query may reveal a deletion before the event arrives: the session is missing, or has a new creation time.
  const [createdAt, setCreatedAt] = useState<string>();
  if (data && createdAt === undefined) setCreatedAt(data.info.createdAt);
  const isGone =
    deletion !== undefined ||
    (createdAt !== undefined &&
      (data?.info.createdAt !== createdAt || hasCode(error, 'session_not_found')));

  if (hasHistoryChanged) {
    return (
      <main className="page">
        <p className="banner warning" role="alert">
          <span>The server has gone back to a backup, and this session’s history has changed.</span>
          <button onClick={() => location.reload()}>Reload</button>
        </p>
      </main>
    );
  }
  if (data && !isGone) return <Loaded session={session} overview={data} />;
  return (
    <main className="page">
      {isGone ? (
        <p className="banner warning" role="alert">
          {deletion ? (
            <span>
              <Who actor={deletion.actor} /> deleted this session <When time={deletion.time} />.
            </span>
          ) : (
            'This session has been deleted.'
          )}
        </p>
      ) : (
        <Loading error={error} />
      )}
    </main>
  );
}
