// Generators that split long work into slices and steps, so that a caller may do other work between two.

export const SLICE = 500;

export type Slices<Item> = Generator<readonly Item[], void>;

/** A long computation, which yields after each of its steps so that its caller may do other work. */
export type Steps<Result> = Generator<void, Result>;

export function* slicesOf<Item>(items: readonly Item[]): Slices<Item> {
  for (let start = 0; start < items.length; start += SLICE) yield items.slice(start, start + SLICE);
}

/** Finds the first item that passes. */
export function* firstIn<Item>(
  slices: Slices<Item>,
  passes: (item: Item) => boolean,
): Steps<Item | undefined> {
  for (const slice of slices) {
    const found = slice.find(passes);
    if (found !== undefined) return found;
    yield;
  }
  return undefined;
}

/** Replaces each slice with what `change` makes of it. */
export function* mapSlices<Item, Changed>(
  slices: Slices<Item>,
  change: (slice: readonly Item[]) => readonly Changed[],
): Slices<Changed> {
  for (const slice of slices) yield change(slice);
}

/** Like `Array.map`, with a step for each item. */
export function* mapInSteps<Item, Changed>(
  items: readonly Item[],
  change: (item: Item) => Changed,
): Steps<Changed[]> {
  const changed: Changed[] = [];
  for (const item of items) {
    changed.push(change(item));
    yield;
  }
  return changed;
}

const SHARED_SLICES = 10;

/** Lets several readers take the same walk. They share its first slices, so that a path of a usual length is walked only once. */
export function sharedWalk<Item>(walk: () => Slices<Item>): () => Slices<Item> {
  const start = walk();
  const known: IteratorResult<readonly Item[], void>[] = [];
  return function* () {
    for (let at = 0; at < SHARED_SLICES; at++) {
      const next = (known[at] ??= start.next());
      if (next.done) return;
      yield next.value;
    }
    let count = 0;
    for (const slice of walk()) yield count++ < SHARED_SLICES ? [] : slice;
  };
}

/** Lists all the items, with a step for each slice. */
export function* allIn<Item>(slices: Slices<Item>): Steps<Item[]> {
  const items: Item[] = [];
  for (const slice of slices) {
    for (const item of slice) items.push(item);
    yield;
  }
  return items;
}
