import { useVirtualizer } from '@tanstack/react-virtual';
import { useEffect, useEffectEvent, useMemo, useRef, useState, type ReactNode } from 'react';
import { useSession } from '../session/open-session.js';
import { BranchLink, CheckpointLink, colourOf } from '../session/refs.js';
import { Link, useRoute } from '../ui/route.js';
import { When, Who } from '../ui/components.js';
import { Rows } from '../ui/rows.js';
import { counted } from '../ui/text.js';
import { Lanes } from './lanes.js';
import { layOut, pathFrom, type Row } from './layout.js';

const PITCH = 16;
const MAX_WIDTH = 112;
const MAX_TAGS = 3;

const heightOf = (row: Row | undefined): number => (row?.isFold ? 22 : 46);

/** Keys a branch's head row by the branch's name, so that the row keeps the focus when the branch grows. */
function keyOf({ node, ownerRef, isFold }: Row, head: string | undefined): string {
  return `${node.id === head ? ownerRef : node.id} ${String(isFold)}`;
}

function laneCountOf(rows: readonly Row[]): number {
  const lanes = rows.flatMap((row) => [row.column, ...row.strokes.map(({ bottom = 0 }) => bottom)]);
  return lanes.reduce((highest, lane) => Math.max(highest, lane), 0) + 1;
}

function Tags({ row: { node } }: { row: Row }): ReactNode {
  const { session, graph, openEffects } = useSession();
  const heads = graph.branches.filter(({ head }) => head === node.id);
  const effects = openEffects.filter(({ branch }) => heads.some(({ name }) => name === branch));
  const names = [
    ...heads.map(({ name }) => <BranchLink key={name} name={name} />),
    ...graph.checkpoints
      .filter(({ entry }) => entry === node.id)
      .map(({ name }) => <CheckpointLink key={name} name={name} />),
  ];
  return (
    <>
      {names.slice(0, MAX_TAGS)}
      {names.length > MAX_TAGS && <span className="tag">+{names.length - MAX_TAGS}</span>}
      {effects.length > 0 && (
        <Link className="tag warning" to={{ session: session.key, view: 'effects' }}>
          {counted(effects.length, 'effect')}
        </Link>
      )}
      {node.leftBehind && <span className="tag">left behind</span>}
    </>
  );
}

function kindOf({ node }: Row): string {
  if (node.compacts) return 'compaction';
  if (node.mergedFrom.length > 0) return 'merge';
  return node.kind === 'message' ? (node.role ?? 'record') : node.kind;
}

export function GraphPane({ shown }: { shown: string }): ReactNode {
  const { session, graph, branches } = useSession();
  const { at } = useRoute();
  const rows = useMemo(() => layOut(graph.nodes, graph.branches), [graph]);
  const head =
    branches.get(shown)?.head ??
    graph.checkpoints.find(({ name }) => name === shown)?.entry ??
    shown;
  const onPath = useMemo(
    () => new Set(pathFrom(head, new Map(graph.nodes.map((node) => [node.id, node])))),
    [graph, head],
  );
  const laneCount = useMemo(() => laneCountOf(rows), [rows]);
  const drawing = {
    laneCount,
    pitch: Math.min(PITCH, MAX_WIDTH / laneCount),
    colourOf: (branch: string) => colourOf(branch, graph.branches),
  };

  const scroller = useRef<HTMLDivElement>(null);
  const [isAtTop, setAtTop] = useState(true);
  const list = useVirtualizer({
    count: rows.length,
    getScrollElement: () => scroller.current,
    estimateSize: (index) => heightOf(rows[index]),
    getItemKey: (index) => {
      const row = rows[index];
      return row ? keyOf(row, branches.get(row.ownerRef)?.head) : index;
    },
    // New rows are added at the top. A user who has scrolled down keeps seeing the same rows.
    anchorTo: isAtTop ? 'start' : 'end',
    onChange: ({ scrollOffset }) => setAtTop(!scrollOffset),
    overscan: 6,
    paddingStart: 4,
  });
  const selected = rows.findIndex(({ node }) => node.id === (at ?? head));
  // Scroll only when the user selects something, and not when the branch grows.
  const reveal = useEffectEvent(() => selected >= 0 && list.scrollToIndex(selected));
  useEffect(() => void reveal(), [shown, at]);

  function rowAt(index: number): ReactNode {
    const row = rows[index];
    if (!row) return null;
    const { node, isFold, ownerRef } = row;
    const to = { session: session.key, ref: onPath.has(node.id) ? shown : ownerRef };
    const classes = [
      'graph-row',
      onPath.has(node.id) && 'on-path',
      index === selected && 'selected',
      row.kind === 'left' && 'left',
    ];
    return (
      <div className={classes.filter(Boolean).join(' ')}>
        <Lanes row={row} height={heightOf(row)} {...drawing} />
        {isFold ? (
          <Link className="cover quiet" to={{ ...to, at: node.id }}>
            {counted(node.folded, 'entry', 'entries')}
          </Link>
        ) : (
          <div>
            <p>
              <Tags row={row} />
              <Link className="cover clip" to={{ ...to, at: node.id }}>
                <bdi>{node.kind === 'root' ? 'Start' : node.preview || kindOf(row)}</bdi>
              </Link>
            </p>
            <p className="clip quiet">
              <span className="mono">{node.id}</span> ·{' '}
              {node.kind !== 'root' && `${kindOf(row)} · `}
              <Who actor={node.actor} /> · <When time={node.writtenAt ?? node.time} />
            </p>
          </div>
        )}
      </div>
    );
  }

  if (rows.length === 0)
    return <p className="graph empty">A token for one branch cannot see the tree.</p>;
  return (
    <Rows label="Branch graph" className="graph" scroller={scroller} list={list}>
      {rowAt}
    </Rows>
  );
}
