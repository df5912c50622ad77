import { SHARED, type Shared } from './shared.js';

/**
 * A node of an immutable list whose tails are shared. Its `jump` pointer is placed as in Myers'
 * applicative random-access stack, so any ancestor is found in O(log n) with O(1) space per node.
 */
export interface Link<Node> extends Shared {
  readonly parent: Node | undefined;
  readonly jump: Node | undefined;
  readonly depth: number;
}

export function linkTo<Node extends Link<Node>>(parent: Node | undefined): Link<Node> {
  if (!parent) return { parent, jump: undefined, depth: 0, [SHARED]: true };
  const near = parent.jump;
  const far = near?.jump;
  const evenSteps = near && far && parent.depth - near.depth === near.depth - far.depth;
  return { parent, jump: evenSteps ? far : parent, depth: parent.depth + 1, [SHARED]: true };
}

/** The newest of `start` and its ancestors that passes. If a node passes, all its ancestors must pass too. */
export function newestWhere<Node extends Link<Node>>(
  start: Node,
  passes: (node: Node) => boolean,
): Node | undefined {
  let node: Node | undefined = start;
  while (node && !passes(node)) node = node.jump && !passes(node.jump) ? node.jump : node.parent;
  return node;
}

export function atDepth<Node extends Link<Node>>(start: Node, depth: number): Node | undefined {
  return newestWhere(start, (node) => node.depth <= depth);
}

export function isOnPath<Node extends Link<Node>>(node: Node, head: Node): boolean {
  return atDepth(head, node.depth) === node;
}

/** Yields `start` and its ancestors, newest first, ending before `stop`. */
export function* walkBack<Node extends Link<Node>>(start: Node, stop?: Node): Generator<Node> {
  for (let node: Node | undefined = start; node && node !== stop; node = node.parent) yield node;
}
