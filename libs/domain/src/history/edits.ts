// A line of an agent's transcript file may replace or remove an earlier message. The stored message never changes: each
// path records the edits that apply to it, and they are applied whenever messages are read for a model.

import { SHARED } from '../common/shared.js';
import type { Edits, Entry, Message } from './entry.js';

interface HasEdits {
  readonly path: { readonly edits: Edits | undefined };
}

function nodeOf(size: number, low: Edits | undefined, high: Edits | undefined): Edits {
  const addedTokens = (low?.addedTokens ?? 0) + (high?.addedTokens ?? 0);
  const removed = (low?.removed ?? 0) + (high?.removed ?? 0);
  return { size, low, high, messages: undefined, addedTokens, removed, [SHARED]: true };
}

function withLeaf(node: Edits | undefined, size: number, at: number, leaf: Edits): Edits {
  if (size === 1) return leaf;
  const half = size / 2;
  return at < half
    ? nodeOf(size, withLeaf(node?.low, half, at, leaf), node?.high)
    : nodeOf(size, node?.low, withLeaf(node?.high, half, at - half, leaf));
}

/** Adds an edit of `target`, which must have one message. Without a `replacement`, the message is removed. */
export function withEdit(edits: Edits | undefined, target: Entry, replacement?: Message): Edits {
  let root = edits ?? nodeOf(2, undefined, undefined);
  while (root.size <= target.depth) root = nodeOf(root.size * 2, root, undefined);
  return withLeaf(root, root.size, target.depth, {
    size: 1,
    low: undefined,
    high: undefined,
    messages: replacement ? [replacement] : [],
    addedTokens: (replacement?.tokens ?? 0) - (target.messages[0]?.tokens ?? 0),
    removed: replacement ? 0 : 1,
    [SHARED]: true,
  });
}

/** An entry's messages, with the edits that apply at `head`. */
export function messagesAt(head: HasEdits, { depth, messages }: Entry): readonly Message[] {
  let node = head.path.edits;
  if (!node || depth >= node.size) return messages;
  while (node && node.size > 1) node = depth % node.size < node.size / 2 ? node.low : node.high;
  return node?.messages ?? messages;
}

function totalThrough(head: HasEdits, { depth }: Entry, field: 'addedTokens' | 'removed'): number {
  let total = 0;
  for (let node = head.path.edits, count = depth + 1; node;) {
    if (count >= node.size) return total + node[field];
    const half = node.size / 2;
    if (count > half) total += node.low?.[field] ?? 0;
    [node, count] = count > half ? [node.high, count - half] : [node.low, count];
  }
  return total;
}

/** The number of messages for a model up to and including `entry`, with the edits that apply at `head`. */
export const shownThrough = (head: HasEdits, entry: Entry): number =>
  entry.path.shownMessages - totalThrough(head, entry, 'removed');

export const readableThrough = (head: HasEdits, entry: Entry): number =>
  entry.path.readable - totalThrough(head, entry, 'removed');

export const estimateThrough = (head: HasEdits, entry: Entry): number =>
  entry.path.estimate + totalThrough(head, entry, 'addedTokens');

function firstDifference(a: Edits | undefined, b: Edits | undefined): number {
  if (a === b) return Infinity;
  const half = Math.max(a?.size ?? 0, b?.size ?? 0) / 2;
  if (half < 1) return 0;
  const halves = (node?: Edits): (Edits | undefined)[] =>
    node && node.size > half ? [node.low, node.high] : [node];
  const [[lowA, highA], [lowB, highB]] = [halves(a), halves(b)];
  const inLow = firstDifference(lowA, lowB);
  return inLow < Infinity ? inLow : half + firstDifference(highA, highB);
}

/** The depth of the first entry whose message is edited differently on the paths to `a` and `b`, or Infinity if none is. */
export const firstDifferingEdit = (a: HasEdits, b: HasEdits): number =>
  firstDifference(a.path.edits, b.path.edits);

/** Whether no message up to and including `entry` has been edited between `entry` and `head`. */
export const isUneditedSince = (entry: Entry, head: HasEdits): boolean =>
  firstDifferingEdit(entry, head) > entry.depth;
