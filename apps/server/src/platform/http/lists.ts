import { lazyList, type List } from '#json';
import { paced } from '#session-store';

/**
 * Makes a list for an answer by presenting one batch at a time. With a single batch, the list is a plain array. With more, it
 * is lazy: each batch is read and presented only when the client is ready for it.
 */
export async function listOf<Batch, Item>(
  batches: Generator<Batch, void>,
  present: (batch: Batch) => Promise<readonly Item[]> | readonly Item[],
): Promise<List<Item>> {
  const first = batches.next();
  if (first.done) return [];
  const second = batches.next();
  if (second.done) return present(first.value);

  async function* pages(start: readonly Batch[]): AsyncGenerator<readonly Item[]> {
    for (const some of [start, batches])
      for await (const batch of paced(some)) yield await present(batch);
  }
  return lazyList(pages([first.value, second.value]));
}

/** Gives `listOf` the items one at a time. */
export function* singly<Item>(items: Iterable<Item>): Generator<Item, void> {
  yield* items;
}
