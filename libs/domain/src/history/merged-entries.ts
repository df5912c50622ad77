import { SortedMap } from '../collections/sorted-map.js';
import { SHARED, type Shared } from '../common/shared.js';
import { entryNumber, type EntryId } from '../events/common.js';

/** Each copy of a verbatim merge adds one entry. Changing the ranges for each would keep a version of their tree per copy. */
const MOST_LOOSE = 16;

/** Yields the first and last number of each run of consecutive numbers. */
function* runsIn(numbers: Uint32Array): Generator<[number, number]> {
  let run: [number, number] | undefined;
  for (const number of numbers.sort()) {
    if (run && number <= run[1] + 1) {
      run[1] = number;
    } else {
      if (run) yield run;
      run = [number, number];
    }
  }
  if (run) yield run;
}

/** The original entries that have been merged into a path, directly or through other merges. */
export class MergedEntries implements Shared {
  readonly [SHARED] = true;

  constructor(
    /** Maps the first entry number of each range to the last. */
    readonly ranges = new SortedMap<number, number>(),
    /** The numbers that are not in `ranges` yet. */
    private readonly loose: readonly number[] = [],
    /** For each branch that was merged, an entry up to which its conversation has nothing more to merge. */
    readonly mergedThrough = new SortedMap<string, EntryId>(),
  ) {}

  has(id: EntryId): boolean {
    const number = entryNumber(id);
    return this.loose.includes(number) || (this.ranges.floor(number)?.value ?? -1) >= number;
  }

  with(entries: readonly { readonly id: EntryId }[]): MergedEntries {
    const numbers = this.loose.concat(entries.map(({ id }) => entryNumber(id)));
    let { ranges } = this;
    if (numbers.length <= MOST_LOOSE) return new MergedEntries(ranges, numbers, this.mergedThrough);
    for (let [first, last] of runsIn(Uint32Array.from(numbers))) {
      let near = ranges.floor(last + 1);
      for (; near && near.value >= first - 1; near = ranges.floor(last + 1)) {
        [first, last] = [Math.min(first, near.key), Math.max(last, near.value)];
        ranges = ranges.delete(near.key);
      }
      ranges = ranges.set(first, last);
    }
    return new MergedEntries(ranges, [], this.mergedThrough);
  }

  withMergedThrough(branch: string, id: EntryId): MergedEntries {
    return new MergedEntries(this.ranges, this.loose, this.mergedThrough.set(branch, id));
  }
}
