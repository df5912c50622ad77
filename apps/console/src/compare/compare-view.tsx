import { useState, type ReactNode } from 'react';
import type { Diff } from '#client';
import { useImmutable, useSession } from '../session/open-session.js';
import { EntryLink } from '../session/refs.js';
import { useWatchedBranch } from '../session/staleness.js';
import { navigate, Link, useRoute } from '../ui/route.js';
import { PaneFrame, useHead } from '../transcript/pane.js';
import { counted, formatNumber } from '../ui/text.js';
import { StateChanges } from './state-changes.js';

function SideSummary({
  side,
  merge,
}: {
  side: Diff['to'] | undefined;
  merge: ReactNode;
}): ReactNode {
  if (!side) return null;
  const { count, usage, stateChanges } = side;
  return (
    <div className="side-facts">
      <p>
        <span>
          {counted(count, 'entry', 'entries')} of its own ·{' '}
          {usage.inputTokens + usage.outputTokens > 0
            ? `used ${formatNumber(usage.inputTokens)} tokens in, ${formatNumber(usage.outputTokens)} out`
            : 'no usage reported'}
          {stateChanges.length === 0 && ' · state unchanged'}
        </span>
        {count > 0 && merge}
      </p>
      <StateChanges changes={stateChanges} />
    </div>
  );
}

function Sides({ left, right }: { left: string; right: string }): ReactNode {
  const { session, branches } = useSession();
  const route = useRoute();
  const [leftWatched, rightWatched] = [useWatchedBranch(left), useWatchedBranch(right)];
  const [from, to] = [useHead(left, leftWatched), useHead(right, rightWatched)];
  const pair = `${left} ${right}`;
  const { data, error } = useImmutable(
    ['diff', pair, from.head, to.head],
    async () => ({
      pair,
      diff: await session.diff({ from: from.head, to: to.head ?? '', last: 0 }),
    }),
    { enabled: from.head !== undefined && to.head !== undefined, keepPrevious: true },
  );
  // Keep showing the previous diff while a branch grows, but not after the user has picked other refs.
  const diff = data?.pair === pair ? data.diff : undefined;
  const mergeLink = (source: string, target: string): ReactNode =>
    branches.has(target) && (
      <Link to={{ session: session.key, view: 'merge', ref: target, from: source }}>
        Merge into <bdi className="name">{target}</bdi>
      </Link>
    );
  // Load no messages until the common ancestor is known, or both panes would load all their shared history.
  const headOf = (side: typeof from): typeof from =>
    diff || from.error || to.error ? side : { head: undefined, error };

  return (
    <>
      {diff && (
        <p className="strip">
          They part after <EntryLink id={diff.base} on={left} />.
        </p>
      )}
      <div className="split halves">
        <PaneFrame
          name={left}
          label="Left"
          watched={leftWatched}
          {...headOf(from)}
          after={diff?.base}
          onChoose={(ref) => navigate({ ...route, ref, other: right })}
        >
          <SideSummary side={diff?.from} merge={mergeLink(left, right)} />
        </PaneFrame>
        <PaneFrame
          name={right}
          label="Right"
          watched={rightWatched}
          {...headOf(to)}
          after={diff?.base}
          onChoose={(other) => navigate({ ...route, other })}
        >
          <SideSummary side={diff?.to} merge={mergeLink(right, left)} />
        </PaneFrame>
      </div>
    </>
  );
}

export function CompareView({ left }: { left: string }): ReactNode {
  const { graph } = useSession();
  const [defaultRight] = useState(() =>
    left === 'main' ? (graph.branches.at(-1)?.name ?? left) : 'main',
  );
  const { other: right = defaultRight } = useRoute();
  return <Sides left={left} right={right} />;
}
