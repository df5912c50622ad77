import type { ReactNode } from 'react';
import type { Line, Row, Stroke } from './layout.js';

const MARGIN = 14;

interface Props {
  readonly row: Row;
  readonly height: number;
  /** The distance between two lanes, in pixels. */
  readonly pitch: number;
  readonly laneCount: number;
  readonly colourOf: (branch: string) => string;
}

/** Draws the lines and the dot of one row of the graph. */
export function Lanes({ row, height, pitch, laneCount, colourOf }: Props): ReactNode {
  const xOf = (lane: number): number => MARGIN + lane * pitch;
  const [x, y] = [xOf(row.column), height / 2];
  const classOf = ({ branch, kind }: Line): string => `${colourOf(branch)} line-${kind}`;

  function pathOf({ top, bottom }: Stroke): string {
    const [x1, y1] = top === undefined ? [x, y] : [xOf(top), 0];
    const [x2, y2] = bottom === undefined ? [x, y] : [xOf(bottom), height];
    return `M${x1} ${y1}Q${top === undefined ? x2 : x1} ${y} ${x2} ${y2}`;
  }

  function mark(): ReactNode {
    if (row.isFold)
      return <path className="fold" d={`M${x - 4} ${y}l8 -3M${x - 4} ${y + 4}l8 -3`} />;
    if (row.node.compacts) return <rect x={x - 4.5} y={y - 4.5} width={9} height={9} rx={1} />;
    if (row.node.mergedFrom.length > 0)
      return <path className="merge" d={`M${x} ${y - 6}l6 6l-6 6l-6 -6z`} />;
    return <circle cx={x} cy={y} r={4} />;
  }

  return (
    <svg className="lanes" width={xOf(laneCount - 1) + MARGIN} height={height} aria-hidden>
      {row.strokes.map((stroke, at) => (
        <path key={at} className={classOf(stroke)} d={pathOf(stroke)} />
      ))}
      <g className={`dot ${classOf(row)}`}>{mark()}</g>
    </svg>
  );
}
