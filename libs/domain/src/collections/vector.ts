import { SHARED, type Shared } from '../common/shared.js';

const WIDTH = 32;

/** A leaf's children are the items. Each child of any other node is a node that has room for `span` items. */
interface Node extends Shared {
  readonly span: number;
  readonly children: readonly unknown[];
}

const nodeOf = (span: number, children: readonly unknown[]): Node => ({
  span,
  children,
  [SHARED]: true,
});

function withLast({ span, children }: Node, index: number, item: unknown): Node {
  if (span === 1) return nodeOf(span, children.concat([item]));
  const at = Math.floor(index / span);
  const child = (children[at] as Node | undefined) ?? nodeOf(span / WIDTH, []);
  return nodeOf(span, children.toSpliced(at, 1, withLast(child, index % span, item)));
}

/** An immutable list that grows at its end. It is a tree, so that a snapshot can store and read it in parts. */
export class Vector<Item> implements Iterable<Item> {
  constructor(
    readonly size = 0,
    private readonly root?: Node,
  ) {}

  get(index: number): Item | undefined {
    if (!this.root || !Number.isInteger(index) || index < 0 || index >= this.size) return undefined;
    let found: unknown = this.root;
    for (let { span } = this.root; span >= 1; span /= WIDTH)
      found = (found as Node).children[Math.floor(index / span) % WIDTH];
    return found as Item;
  }

  push(item: Item): Vector<Item> {
    let root = this.root ?? nodeOf(1, []);
    if (this.size === root.span * WIDTH) root = nodeOf(this.size, [root]);
    return new Vector(this.size + 1, withLast(root, this.size, item));
  }

  /** The last `count` items, oldest first. */
  last(count: number): Item[] {
    const length = Math.min(count, this.size);
    return Array.from({ length }, (_, at) => this.get(this.size - length + at) as Item);
  }

  *[Symbol.iterator](): Generator<Item> {
    for (let index = 0; index < this.size; index++) yield this.get(index) as Item;
  }
}
