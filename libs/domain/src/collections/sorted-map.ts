// An immutable AVL tree. A library's map would not do, because a snapshot has to store and read the nodes one by one.

import { SHARED, type Shared } from '../common/shared.js';

interface Pair<Key, Value> {
  readonly key: Key;
  readonly value: Value;
}

interface Node<Key, Value> extends Pair<Key, Value>, Shared {
  readonly left: Tree<Key, Value>;
  readonly right: Tree<Key, Value>;
  readonly height: number;
  readonly size: number;
}

type Order = 'ascending' | 'descending';

type Tree<Key, Value> = Node<Key, Value> | undefined;

/** Shorter strings come first, so that ids such as `j9` and `j10` are in the order of their numbers. */
function isBefore(a: string | number, b: string | number): boolean {
  const areStrings = typeof a === 'string' && typeof b === 'string';
  return areStrings && a.length !== b.length ? a.length < b.length : a < b;
}

const heightOf = (tree: Tree<unknown, unknown>): number => tree?.height ?? 0;

function nodeOf<K, V>(left: Tree<K, V>, { key, value }: Pair<K, V>, right: Tree<K, V>): Node<K, V> {
  const height = 1 + Math.max(heightOf(left), heightOf(right));
  const size = 1 + (left?.size ?? 0) + (right?.size ?? 0);
  return { key, value, left, right, height, size, [SHARED]: true };
}

/** Joins two subtrees whose heights differ by at most two, and rotates if they do differ by two. */
function balanced<K, V>(left: Tree<K, V>, pair: Pair<K, V>, right: Tree<K, V>): Node<K, V> {
  if (left && left.height > heightOf(right) + 1) {
    const inner = left.right;
    return inner && inner.height > heightOf(left.left)
      ? nodeOf(nodeOf(left.left, left, inner.left), inner, nodeOf(inner.right, pair, right))
      : nodeOf(left.left, left, nodeOf(inner, pair, right));
  }
  if (right && right.height > heightOf(left) + 1) {
    const inner = right.left;
    return inner && inner.height > heightOf(right.right)
      ? nodeOf(nodeOf(left, pair, inner.left), inner, nodeOf(inner.right, right, right.right))
      : nodeOf(nodeOf(left, pair, inner), right, right.right);
  }
  return nodeOf(left, pair, right);
}

function withPair<K extends string | number, V>(tree: Tree<K, V>, pair: Pair<K, V>): Node<K, V> {
  if (!tree || tree.key === pair.key) return nodeOf(tree?.left, pair, tree?.right);
  return isBefore(pair.key, tree.key)
    ? balanced(withPair(tree.left, pair), tree, tree.right)
    : balanced(tree.left, tree, withPair(tree.right, pair));
}

function without<K extends string | number, V>(tree: Tree<K, V>, key: K): Tree<K, V> {
  if (!tree) return undefined;
  const { left, right } = tree;
  if (tree.key !== key) {
    return isBefore(key, tree.key)
      ? balanced(without(left, key), tree, right)
      : balanced(left, tree, without(right, key));
  }
  if (!right) return left;
  let next = right;
  while (next.left) next = next.left;
  return balanced(left, next, without(right, next.key));
}

/** An immutable map in the order of its keys. */
export class SortedMap<Key extends string | number, Value> {
  constructor(private readonly root?: Node<Key, Value>) {}

  get size(): number {
    return this.root?.size ?? 0;
  }

  isEmpty(): boolean {
    return this.root === undefined;
  }

  /** The pair with the greatest key that is not after `key`. */
  floor(key: Key): Pair<Key, Value> | undefined {
    let found: Tree<Key, Value>;
    for (let node = this.root; node;) {
      if (node.key === key) return node;
      if (isBefore(key, node.key)) {
        node = node.left;
      } else {
        found = node;
        node = node.right;
      }
    }
    return found;
  }

  has(key: Key): boolean {
    return this.floor(key)?.key === key;
  }

  get(key: Key): Value | undefined {
    const pair = this.floor(key);
    return pair?.key === key ? pair.value : undefined;
  }

  set(key: Key, value: Value): SortedMap<Key, Value> {
    return new SortedMap(withPair(this.root, { key, value }));
  }

  /** Returns the same map if it lacks the key. */
  delete(key: Key): SortedMap<Key, Value> {
    return this.has(key) ? new SortedMap(without(this.root, key)) : this;
  }

  /** Yields the pairs in this order. With `after`, it starts at the first key that follows that one. */
  *pairs(order: Order = 'ascending', after?: Key): Generator<Pair<Key, Value>> {
    const [earlier, later] =
      order === 'ascending' ? (['left', 'right'] as const) : (['right', 'left'] as const);
    const isWanted = (key: Key): boolean =>
      after === undefined || (order === 'ascending' ? isBefore(after, key) : isBefore(key, after));
    const pending: Node<Key, Value>[] = [];
    for (let node = this.root; ;) {
      while (node) {
        if (isWanted(node.key)) pending.push(node);
        node = node[isWanted(node.key) ? earlier : later];
      }
      const next = pending.pop();
      if (!next) return;
      yield next;
      node = next[later];
    }
  }

  *values(order?: Order, after?: Key): Generator<Value> {
    for (const { value } of this.pairs(order, after)) yield value;
  }

  /** A read-only view of the values that pass. Making it costs nothing, and a lookup checks only the value that it finds. */
  filter(passes: (value: Value) => boolean): SortedMap<Key, Value> {
    return new FilteredMap(this, passes);
  }
}

class FilteredMap<Key extends string | number, Value> extends SortedMap<Key, Value> {
  constructor(
    private readonly all: SortedMap<Key, Value>,
    private readonly passes: (value: Value) => boolean,
  ) {
    super();
  }

  override get size(): number {
    return [...this.pairs()].length;
  }

  override isEmpty(): boolean {
    return this.pairs().next().done === true;
  }

  override has(key: Key): boolean {
    return this.get(key) !== undefined;
  }

  override get(key: Key): Value | undefined {
    const value = this.all.get(key);
    return value !== undefined && this.passes(value) ? value : undefined;
  }

  override floor(): never {
    throw new Error('A filtered map has no floor');
  }

  override set(): never {
    throw new Error('A filtered map is read-only');
  }

  override delete(): never {
    return this.set();
  }

  override *pairs(order?: Order, after?: Key): Generator<Pair<Key, Value>> {
    for (const pair of this.all.pairs(order, after)) if (this.passes(pair.value)) yield pair;
  }
}
