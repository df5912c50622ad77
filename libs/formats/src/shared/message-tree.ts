// Splits a tree of messages, linked by parent ids, into the current conversation and its other versions.

import { quote } from '#domain';
import { FormatMismatch } from '../core/checks.js';
import type { Alternative, Conversation, DocumentMessage } from '../core/document.js';
import { idIn } from '../core/lines.js';
import { groupBy } from './groups.js';

export interface TreeNode {
  readonly id: string;
  /** The parent's id, or undefined for a root. */
  readonly parent: string | undefined;
  /** The original JSON text of the node's message. A node without a message only links other nodes. */
  readonly text: string | undefined;
  /** The creation time in milliseconds. Among versions of a message, the newest is assumed to be current. */
  readonly time: number | undefined;
}

export interface Paths extends Required<Pick<Conversation, 'alternatives' | 'warnings'>> {
  readonly messages: readonly Required<DocumentMessage>[];
}

type Nodes = ReadonlyMap<string, TreeNode>;

function byId(nodes: readonly TreeNode[], field: string): Nodes {
  const known = new Map<string, TreeNode>();
  for (const node of nodes) {
    if (idIn(node.id) === undefined)
      throw new FormatMismatch(field, 'has an id that is empty, too long or not printable');
    if (known.has(node.id)) throw new FormatMismatch(field, `has the id ${quote(node.id)} twice`);
    known.set(node.id, node);
  }
  return known;
}

const parentOf = (known: Nodes, { parent }: TreeNode): TreeNode | undefined =>
  parent === undefined ? undefined : known.get(parent);

function pathTo(known: Nodes, last: TreeNode | undefined): TreeNode[] {
  const path: TreeNode[] = [];
  for (let node = last; node; node = parentOf(known, node)) path.push(node);
  return path;
}

/** Maps each node to its children, in the order of `nodes`. The roots are listed under `undefined`. */
function childrenOf(
  nodes: readonly TreeNode[],
  known: Nodes,
  field: string,
): Map<TreeNode | undefined, TreeNode[]> {
  const children = groupBy(nodes, (node) => parentOf(known, node));
  const reached = new Set(children.get(undefined));
  for (const node of reached) for (const child of children.get(node) ?? []) reached.add(child);
  const unreachable = nodes.find((node) => !reached.has(node));
  if (unreachable)
    throw new FormatMismatch(field, `has a cycle among the parents of ${quote(unreachable.id)}`);
  return children;
}

/**
 * Splits the tree into paths. `current` is the id of the message that the chat app would continue from. `field` names
 * the document's field that contains the nodes, for error messages.
 */
export function pathsOf(
  given: readonly TreeNode[],
  current: string | undefined,
  field: string,
): Paths {
  const known = byId(given, field);
  const nodes = given.toSorted((a, b) => (a.time ?? 0) - (b.time ?? 0));
  const children = childrenOf(nodes, known, field);
  const leaves = nodes.filter((node) => !children.has(node));
  const named = pathTo(known, current === undefined ? undefined : known.get(current));
  const isNamed = named.some(({ text }) => text !== undefined);
  const onPath = new Set(isNamed ? named : pathTo(known, leaves.at(-1)));

  const pending: { first: TreeNode; parent: string | undefined }[] = [];
  /** Follows one version to its end, and queues the versions that branch off it. */
  function follow(
    first: readonly TreeNode[],
    parent: string | undefined,
    choose: (siblings: readonly TreeNode[]) => TreeNode | undefined,
  ): Required<DocumentMessage>[] {
    const messages: Required<DocumentMessage>[] = [];
    for (let siblings = first; ;) {
      const node = choose(siblings);
      for (const other of siblings)
        if (other !== node) pending.push({ first: other, parent: messages.at(-1)?.id ?? parent });
      if (!node) return messages;
      if (node.text !== undefined) messages.push({ id: node.id, text: node.text });
      siblings = children.get(node) ?? [];
    }
  }

  const roots = children.get(undefined) ?? [];
  const messages = follow(roots, undefined, (siblings) => siblings.find((one) => onPath.has(one)));
  const alternatives: Alternative[] = [];
  for (const { first, parent } of pending) {
    const version = follow([first], parent, (siblings) => siblings.at(-1));
    if (version.length > 0) alternatives.push({ parent, messages: version });
  }

  const warnings = roots.flatMap(({ id, parent }) =>
    parent === undefined
      ? []
      : `The message ${quote(id)} follows ${quote(parent)}, which is not in the file. Whatever came before it is missing.`,
  );
  if (!isNamed && current !== undefined)
    warnings.push(
      `The current message, ${quote(current)}, is not in the file. The newest one ends the conversation instead.`,
    );
  else if (!isNamed && leaves.length > 1)
    warnings.push(
      'The file does not say which version of the conversation is the current one, so the newest is taken.',
    );
  return { messages, alternatives, warnings };
}
