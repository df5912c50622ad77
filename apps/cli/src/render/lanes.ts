export interface Vertex {
  readonly id: string;
  /** The ids of the vertex's parents. The first parent continues the vertex's own lane. */
  readonly parents: readonly string[];
}

export interface Drawn {
  /** The vertex's row: `*` in its own lane, and `|` in each other lane. */
  readonly row: string;
  /** The lines of text that connect this row to the next vertex's row. */
  readonly connectors: readonly string[];
}

interface Edge {
  at: number;
  readonly to: number;
}

/** Sorts like `git log --topo-order`: each vertex before its parents, and each side branch in one piece. */
export function inTopologicalOrder<Node extends Vertex>(newestFirst: readonly Node[]): Node[] {
  const byId = new Map(newestFirst.map((vertex) => [vertex.id, vertex]));
  const children = new Map<string, number>();
  for (const parent of newestFirst.flatMap(({ parents }) => parents)) {
    children.set(parent, (children.get(parent) ?? 0) + 1);
  }
  const ready = newestFirst.filter(({ id }) => !children.has(id)).reverse();
  const ordered: Node[] = [];
  for (let vertex = ready.pop(); vertex; vertex = ready.pop()) {
    ordered.push(vertex);
    for (const id of vertex.parents) {
      const left = (children.get(id) ?? 0) - 1;
      const parent = byId.get(id);
      children.set(id, left);
      if (parent && left === 0) ready.push(parent);
    }
  }
  return ordered;
}

/** Lays out vertices, each before its parents, as `git log --graph` does. */
export function drawLanes(vertices: readonly Vertex[]): Drawn[] {
  // Each lane holds the id of the vertex that it leads to. Lanes that lead to the same vertex join at once.
  let lanes: string[] = [];
  return vertices.map(({ id, parents }) => {
    if (!lanes.includes(id)) lanes.push(id);
    const row = lanes.map((lane) => (lane === id ? '*' : '|')).join(' ');

    const onward = lanes.flatMap((lane, at) =>
      (lane === id ? parents : [lane]).map((target) => ({ at, target })),
    );
    lanes = [...new Set(onward.map(({ target }) => target))];
    const columns = new Map(lanes.map((lane, at) => [lane, at]));
    const edges = onward.map(({ at, target }) => ({ at, to: columns.get(target) ?? at }));

    const connectors: string[] = [];
    while (edges.some(({ at, to }) => at !== to)) connectors.push(step(edges));
    return { row, connectors };
  });
}

/** Moves every edge one lane closer to its target, and returns the line of text that draws those moves. */
function step(edges: Edge[]): string {
  const cells: (string | undefined)[] = [];
  for (const edge of edges) {
    const direction = Math.sign(edge.to - edge.at);
    const stroke = '/|\\'.charAt(direction + 1);
    const cell = edge.at * 2 + direction;
    cells[cell] = (cells[cell] ?? stroke) === stroke ? stroke : 'X';
    edge.at += direction;
  }
  return Array.from(cells, (cell) => cell ?? ' ').join('');
}
