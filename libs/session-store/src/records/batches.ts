import { SLICE, type BodyRef, type Slices } from '#domain';

/** Reading, parsing or hashing this many bytes takes a few milliseconds, for which other sessions have to wait. */
export const BYTES_AT_ONCE = 2 ** 20;

type RefsOf<Item> = (item: Item) => readonly (BodyRef | undefined)[];

/** Splits items into groups whose bodies are small enough to be worked on together. */
export function* batchesOf<Item>(
  items: Iterable<Item>,
  refsOf: RefsOf<Item>,
): Generator<Item[], void> {
  let [batch, bytes] = [[] as Item[], 0];
  for (const item of items) {
    batch.push(item);
    for (const ref of refsOf(item)) bytes += ref?.bytes ?? 0;
    if (bytes < BYTES_AT_ONCE && batch.length < SLICE) continue;
    yield batch;
    [batch, bytes] = [[], 0];
  }
  if (batch.length > 0) yield batch;
}

/** Splits each slice as `batchesOf` does. An empty slice stays, as its caller may need to pause after it. */
export function* batchesIn<Item>(slices: Slices<Item>, refsOf: RefsOf<Item>): Slices<Item> {
  for (const slice of slices) yield* slice.length > 0 ? batchesOf(slice, refsOf) : [slice];
}
