import { expect, test } from '@jest/globals';
import fc from 'fast-check';
import { layOut } from './layout.js';

/** Builds a tree, oldest node first. Each step adds a node under an earlier one, and may merge others into it. */
function treeOf(steps) {
  const nodes = [{ id: 'e0', parent: null, folded: 0, mergedFrom: [] }];
  for (const { under, merges = [], folded = 0 } of steps) {
    const earlier = (at) => nodes[at % nodes.length].id;
    nodes.push({
      id: `e${nodes.length}`,
      parent: earlier(under),
      folded,
      mergedFrom: [...new Set(merges.map(earlier))],
    });
  }
  return nodes;
}

function rowsOf(nodes, heads) {
  const parents = new Set(nodes.map(({ parent }) => parent));
  return layOut(
    nodes
      .map((node) => ({
        ...node,
        branch: 'b0',
        leftBehind: !parents.has(node.id) && !heads.includes(node.id),
      }))
      .reverse(),
    heads.map((head, at) => ({ name: `b${at}`, head })),
  );
}

/** Follows a drawn line down the rows, and returns the id of the node at which it ends. */
function endOf(rows, from, lane) {
  const row = rows[from + 1];
  const { bottom } = row.strokes.find(({ top }) => top === lane);
  if (bottom !== undefined) return endOf(rows, from + 1, bottom);
  return row.isFold
    ? endOf(rows, from + 1, row.strokes.find(({ top }) => top === undefined).bottom)
    : row.node.id;
}

test('every line leads from a node to its parent or to what it merged, and none runs through a dot', () => {
  const step = fc.record({
    under: fc.oneof(fc.nat(1), fc.nat()),
    merges: fc.array(fc.nat(), { maxLength: 2 }),
    folded: fc.nat(1),
  });
  fc.assert(
    fc.property(
      fc.array(step, { maxLength: 40, size: 'max' }),
      fc.array(fc.nat(), { minLength: 1 }),
      (steps, heads) => {
        const nodes = treeOf(steps);
        const rows = rowsOf(
          nodes,
          heads.map((at) => nodes[at % nodes.length].id),
        );
        expect(rows.filter(({ isFold }) => !isFold)).toHaveLength(nodes.length);
        for (const [at, { node, isFold, column, strokes }] of rows.entries()) {
          expect(strokes.filter(({ top, bottom }) => top === column && bottom === column)).toEqual(
            [],
          );
          if (isFold) continue;
          const ends = strokes
            .filter(({ top }) => top === undefined)
            .map(({ bottom }) => endOf(rows, at, bottom));
          expect(ends).toEqual([node.parent ?? [], node.mergedFrom].flat());
        }
      },
    ),
    { seed: 1, numRuns: 200 },
  );
});

test.each([
  ['one point', () => 1],
  ['a point each', (at) => at + 1],
])('200 branches from %s take at most three lanes, and the trunk has the first', (_, pointOf) => {
  const range = Array.from({ length: 200 }, (_, at) => at);
  const nodes = treeOf([
    ...range.map((under) => ({ under })),
    ...range.map((at) => ({ under: pointOf(at) })),
  ]);
  const rows = rowsOf(
    nodes,
    nodes.slice(200).map(({ id }) => id),
  );
  expect(Math.max(...rows.map(({ column }) => column))).toBeLessThan(3);
  expect(rows.filter(({ column }) => column === 0).map(({ ownerRef }) => ownerRef)).toEqual(
    Array(201).fill('b0'),
  );
});
