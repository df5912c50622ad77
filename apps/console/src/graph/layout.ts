// Lays out the tree as rows and lanes, newest at the top. The trunk has the first lane. Each side branch is drawn
// in one piece just above its fork point, so the width depends on the nesting and not on the number of branches.

import type { GraphNode } from '../answers.js';

export interface Line {
  readonly branch: string;
  readonly kind: 'path' | 'left' | 'merge' | 'shared';
}

export interface Stroke extends Line {
  /** The lanes in which the stroke enters and leaves the row. An absent end is at the row's own dot. */
  readonly top?: number;
  readonly bottom?: number;
}

export interface Row extends Line {
  readonly node: GraphNode;
  /** True for a row that stands for a collapsed run of older entries below the node. */
  readonly isFold: boolean;
  readonly column: number;
  readonly strokes: readonly Stroke[];
  /** A ref whose path includes the node: a branch, or else the last entry of an abandoned path. */
  readonly ownerRef: string;
}

interface Lane extends Line {
  readonly target: string;
  /** True if this graph line belongs to a branch that forks off at the node `target`, and not to that node's own branch. */
  readonly isSide: boolean;
  /** True if so many branches fork from the node `target` that they are drawn in one shared column. */
  readonly isShared?: boolean;
}

const MAX_SIDE_BY_SIDE = 5;

interface Head {
  readonly name: string;
  readonly head: string;
}

export function pathFrom(
  id: string | undefined,
  byId: ReadonlyMap<string, GraphNode>,
  stop?: { has(id: string): boolean },
): string[] {
  const path: string[] = [];
  let node = byId.get(id ?? '');
  while (node && !stop?.has(node.id)) {
    path.push(node.id);
    node = byId.get(node.parent ?? '');
  }
  return path;
}

/** Orders the nodes so that each comes after its children, and after the merges that it is a source of. */
function ordered(
  nodes: readonly GraphNode[],
  continuesParent: (node: GraphNode) => boolean,
): GraphNode[] {
  const above = new Map<string | null, GraphNode[]>();
  const add = (id: string | null, node: GraphNode): void => {
    if (!above.get(id)?.push(node)) above.set(id, [node]);
  };
  // Fill each node's list of children so that `pop` gives the child on the same branch first, then the rest, newest first.
  const oldestFirst = nodes.toReversed();
  for (const node of oldestFirst) for (const source of node.mergedFrom) add(source, node);
  for (const node of oldestFirst) if (!continuesParent(node)) add(node.parent, node);
  for (const node of oldestFirst) if (continuesParent(node)) add(node.parent, node);

  const order: GraphNode[] = [];
  const stack = [...(above.get(null) ?? [])];
  const entered = new Set<GraphNode>();
  for (let node = stack.at(-1); node; node = stack.at(-1)) {
    const next = above.get(node.id)?.pop();
    if (!next) order.push(...stack.splice(-1));
    else if (!entered.has(next)) {
      entered.add(next);
      stack.push(next);
    }
  }
  return order;
}

class Lanes {
  private readonly lanes: (Lane | undefined)[] = [undefined];

  /** Lays out the graph row of the node `id`: ends the lines that lead to the node, and starts the `onward` lines from it. */
  cross(id: string, isTrunk: boolean, onward: readonly Lane[]): Pick<Row, 'column' | 'strokes'> {
    const { lanes } = this;
    const leadsHere = (lane: Lane | undefined): boolean => lane?.target === id;
    const choices = [
      isTrunk ? 0 : -1,
      lanes.findIndex((lane) => leadsHere(lane) && lane?.isSide === false),
      lanes.findIndex(leadsHere),
    ];
    const column = choices.find((at) => at !== -1) ?? this.free();

    const strokes: Stroke[] = [];
    for (const [top, lane] of lanes.entries()) {
      if (lane)
        strokes.push({
          branch: lane.branch,
          kind: lane.kind,
          top,
          bottom: leadsHere(lane) ? undefined : top,
        });
      if (leadsHere(lane)) lanes[top] = undefined;
    }
    for (const lane of onward) {
      let bottom = lane.isShared
        ? lanes.findIndex((other) => other?.isShared && other.target === lane.target)
        : -1;
      if (bottom === -1) {
        bottom = lane.kind === 'merge' ? this.free() : column;
        lanes[bottom] = lane.isShared ? { ...lane, kind: 'shared' } : lane;
      }
      strokes.push({ branch: lane.branch, kind: lane.kind, bottom });
    }
    return { column, strokes };
  }

  private free(): number {
    const at = this.lanes.findIndex((lane, index) => index > 0 && !lane);
    return at === -1 ? this.lanes.length : at;
  }
}

/** Returns the rows of the graph. The first of the `branches` is drawn as the trunk. */
export function layOut(nodes: readonly GraphNode[], branches: readonly Head[]): Row[] {
  const byId = new Map(nodes.map((node) => [node.id, node]));
  const names = new Set(branches.map(({ name }) => name));
  const tips = nodes
    .filter(({ leftBehind }) => leftBehind)
    .map(({ id }) => ({ name: id, head: id }));
  const ownerRefs = new Map<string | null, string>();
  for (const { name, head } of [...branches, ...tips])
    for (const id of pathFrom(head, byId, ownerRefs)) ownerRefs.set(id, name);
  const continuesParent = ({ id, parent }: GraphNode): boolean =>
    ownerRefs.get(id) === ownerRefs.get(parent);

  const children = new Map<string | null, number>();
  for (const { parent } of nodes) children.set(parent, (children.get(parent) ?? 0) + 1);

  const lanes = new Lanes();
  return ordered(nodes, continuesParent).flatMap((node): Row[] => {
    const { id, parent, folded, mergedFrom } = node;
    const ownerRef = ownerRefs.get(id) ?? id;
    const isTrunk = ownerRef === branches[0]?.name;
    const line: Line = names.has(ownerRef)
      ? { branch: ownerRef, kind: 'path' }
      : { branch: node.branch, kind: 'left' };
    const isSide = !continuesParent(node);
    const isShared = isSide && (children.get(parent) ?? 0) > MAX_SIDE_BY_SIDE;
    const toParent = parent === null ? [] : [{ ...line, target: parent, isSide, isShared }];
    const toSources = mergedFrom.map((target): Lane => ({
      branch: ownerRefs.get(target) ?? '',
      kind: 'merge',
      target,
      isSide: true,
    }));
    const rowOf = (key: string, onward: Lane[]): Row => ({
      ...line,
      node,
      ownerRef,
      isFold: key !== id,
      ...lanes.cross(key, isTrunk, onward),
    });
    if (folded === 0) return [rowOf(id, [...toParent, ...toSources])];
    const fold = `below ${id}`;
    return [
      rowOf(id, [{ ...line, target: fold, isSide: false }, ...toSources]),
      rowOf(fold, toParent),
    ];
  });
}
