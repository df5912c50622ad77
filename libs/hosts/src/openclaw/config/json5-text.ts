// Edits single values in a JSON5 text, and preserves its comments and layout. JSON5 is a subset of JavaScript, so a
// JavaScript parser can find the position of each value.

import {
  parseExpressionAt,
  tokenizer,
  type ArrayExpression,
  type Expression,
  type Node,
  type ObjectExpression,
  type Property,
} from 'acorn';

export type Container = ObjectExpression | ArrayExpression;

const OPTIONS = { ecmaVersion: 2019 } as const;

/** Throws a `SyntaxError` unless the text is exactly one value. */
export function parse(text: string): Expression {
  const root = parseExpressionAt(text, 0, OPTIONS);
  if (firstToken(text, root.end).label !== 'eof') throw new SyntaxError('Text follows the value');
  return root;
}

function firstToken(text: string, from: number): { label: string; start: number } {
  const { type, start } = tokenizer(text.slice(from), OPTIONS).getToken();
  return { label: type.label, start: from + start };
}

export const itemsOf = (container: Container): Node[] =>
  container.type === 'ObjectExpression'
    ? container.properties
    : container.elements.filter((element) => element !== null);

export const literalOf = (node: Node): unknown => ('value' in node ? node.value : undefined);

/** Finds an object's member by name. If the name occurs twice, the later member wins. */
export const memberOf = (object: ObjectExpression, name: string): Property | undefined =>
  object.properties
    .filter((member) => member.type === 'Property')
    .findLast(({ key }) => (key.type === 'Identifier' ? key.name : literalOf(key)) === name);

export const replaced = (
  text: string,
  { start, end }: Pick<Node, 'start' | 'end'>,
  by: string,
): string => text.slice(0, start) + by + text.slice(end);

/** Returns the line break and indentation before a node, or undefined if the node does not start its line. */
function lineStartOf(text: string, { start }: Node): string | undefined {
  const space = text.slice(text.slice(0, start).trimEnd().length, start);
  return /\r?\n[ \t]*$/.exec(space)?.[0];
}

/** Appends an item to an object or array. A text that was plain JSON stays plain JSON. */
export function withItem(text: string, container: Container, item: string): string {
  const last = itemsOf(container).at(-1);
  const insert = (into: string, at: number, piece: string): string =>
    replaced(into, { start: at, end: at }, piece);
  if (!last) return insert(text, container.start + 1, item);
  const lineStart = lineStartOf(text, last);
  if (lineStart === undefined) return insert(text, last.end, `, ${item}`);
  // A comment after the last item stays on that item's line.
  const end = text.slice(0, container.end - 1).trimEnd().length;
  if (firstToken(text, last.end).label === ',') return insert(text, end, `${lineStart}${item},`);
  return insert(insert(text, end, lineStart + item), last.end, ',');
}

/** Removes an item from an object or array, together with one adjacent comma. */
export function withoutItem(text: string, container: Container, item: Node): string {
  const items = itemsOf(container);
  const previous = items[items.indexOf(item) - 1];
  const cut = (from: string, start: number, end: number): string =>
    replaced(from, { start, end }, '');
  const before = text.slice(0, item.start);
  const next = firstToken(text, item.end);
  // Remove the preceding line break only if the item is alone on its line. What follows could otherwise join a comment.
  const isAlone = /^,?[ \t]*\r?\n/.test(text.slice(item.end));
  const space =
    (isAlone ? lineStartOf(text, item) : undefined) ?? (before.endsWith(' ') ? ' ' : '');
  const start = item.start - space.length;
  if (next.label === ',') return cut(cut(text, next.start, next.start + 1), start, item.end);
  const rest = cut(text, start, item.end);
  if (!previous) return rest;
  const comma = firstToken(text, previous.end).start;
  return cut(rest, comma, comma + 1);
}
