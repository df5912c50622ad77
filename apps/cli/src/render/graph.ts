import { stripVTControlCharacters } from 'node:util';
import type { Graph, Session } from '#client';
import { drawLanes, inTopologicalOrder } from './lanes.js';
import { gist } from './messages.js';
import { colors, counted, lineWidth, plain } from './text.js';

/** Up to this many entries, seeing them all is more use than folding them. */
const SMALL_SESSION = 50;

export async function graphToDraw(session: Session, full: boolean): Promise<Graph> {
  const graph = await session.graph({ full });
  const hidden = graph.nodes.reduce((sum, { folded }) => sum + folded, 0);
  return hidden > 0 && graph.nodes.length + hidden <= SMALL_SESSION
    ? session.graph({ full: true })
    : graph;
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
    const line = start + gist(node, lineWidth() - stripVTControlCharacters(start).length);
    const fold = `${row.replace('*', ':')} ${colors.dim(`… ${counted(node.folded, 'more entry', 'more entries')}`)}`;
    return [line, ...(node.folded > 0 ? [fold] : []), ...connectors];
  });
}
