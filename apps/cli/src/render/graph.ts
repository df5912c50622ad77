import { stripVTControlCharacters } from 'node:util';
import type { Graph, Session } from '#client';
import { colors, counted, lineWidth, plain } from '#terminal';
import { drawLanes, inTopologicalOrder } from './lanes.js';
import { previewLine, isHiddenFromModel } from './messages.js';

/** A session with up to this many entries is drawn in full, without folding. */
const MAX_UNFOLDED_ENTRIES = 50;

export async function graphToDraw(session: Session, full: boolean): Promise<Graph> {
  const graph = await session.graph({ full });
  if (full) return graph;
  const hidden = graph.nodes.reduce((sum, { folded }) => sum + folded, 0);
  const isSmall = hidden > 0 && graph.nodes.length + hidden <= MAX_UNFOLDED_ENTRIES;
  return withoutHidden(isSmall ? await session.graph({ full: true }) : graph);
}

/** Removes the graph nodes that no model sees. A labelled node, or a fork or merge point, stays without its preview text. */
function withoutHidden(graph: Graph): Graph {
  if (graph.nodes.every(({ role }) => role === null)) return graph;
  const needed = new Set(labelsOf(graph).keys());
  const withChild = new Set<string>();
  for (const { id, parent, mergedFrom } of graph.nodes) {
    for (const source of mergedFrom) needed.add(source).add(id);
    if (parent !== null) (withChild.has(parent) ? needed : withChild).add(parent);
  }
  const visibleAncestors = new Map<string | null, string | null>();
  const nodes = graph.nodes.toReversed().flatMap((node) => {
    const parent = visibleAncestors.get(node.parent) ?? node.parent;
    if (!isHiddenFromModel(node)) return { ...node, parent };
    // Keep the node as a bare dot. The message before it has its own node, so it stands for no collapsed messages.
    if (needed.has(node.id)) return { ...node, parent, preview: '', folded: 0 };
    visibleAncestors.set(node.id, parent);
    return [];
  });
  return { ...graph, nodes: nodes.reverse() };
}

function labelsOf({ branches, checkpoints, nodes }: Graph): Map<string, string[]> {
  const labels = new Map<string, string[]>();
  const add = (entry: string, label: string): void =>
    void labels.set(entry, [...(labels.get(entry) ?? []), label]);
  for (const { name, head, active, archived } of branches) {
    const label = archived ? colors.dim(`${plain(name)} [archived]`) : colors.green(plain(name));
    add(head, active ? `${colors.cyan('HEAD ->')} ${label}` : label);
  }
  for (const { name, entry } of checkpoints)
    add(entry, colors.yellow(`checkpoint: ${plain(name)}`));
  for (const { id, leftBehind } of nodes) if (leftBehind) add(id, colors.red('left behind'));
  return labels;
}

export function renderGraph(graph: Graph): string[] {
  const labels = labelsOf(graph);
  const nodes = inTopologicalOrder(
    graph.nodes.map((node) => ({
      ...node,
      parents: node.parent === null ? [] : [node.parent, ...node.mergedFrom],
    })),
  );
  const drawn = drawLanes(nodes);
  return nodes.flatMap((node, at) => {
    const { row = '', connectors = [] } = drawn[at] ?? {};
    const names = labels.get(node.id);
    const start = `${row} ${colors.yellow(node.id)} ${names ? `(${names.join(', ')}) ` : ''}`;
    const isBare = isHiddenFromModel(node) && node.preview === '';
    const line = isBare
      ? start.trimEnd()
      : start + previewLine(node, lineWidth() - stripVTControlCharacters(start).length);
    const fold = `${row.replace('*', ':')} ${colors.dim(`… ${counted(node.folded, 'more entry', 'more entries')}`)}`;
    return [line, ...(node.folded > 0 ? [fold] : []), ...connectors];
  });
}
