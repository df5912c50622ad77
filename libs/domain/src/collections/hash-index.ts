import type { Shared } from '../common/shared.js';
import { SortedMap } from './sorted-map.js';

/** Looks up the values that a snapshot has under the hash of a key, newest first. */
export type StoredLookup<Value> = (key: string) => Iterable<Value>;

export interface IndexRow<Value> {
  readonly key: string;
  readonly value: Value;
  /** The number of values that the index had before this one. */
  readonly sequence: number;
}

interface Added<Value> extends IndexRow<Value> {
  /** The previous row with the same key. */
  readonly earlier: Added<Value> | undefined;
}

/**
 * An immutable index from the keys that callers choose, such as message ids, to any number of values. Only the values
 * added since the last snapshot are in memory, and the others are in a table of the snapshot. Such keys are random, so a
 * `SortedMap` would have nodes changed all over it, which each save would have to store again.
 */
export class HashIndex<Value extends Shared> {
  constructor(
    readonly size = 0,
    private readonly stored?: StoredLookup<Value>,
    private readonly recent = new SortedMap<string, Added<Value>>(),
  ) {}

  add(key: string, value: Value): HashIndex<Value> {
    const added = { key, value, sequence: this.size, earlier: this.recent.get(key) };
    return new HashIndex(this.size + 1, this.stored, this.recent.set(key, added));
  }

  /** Yields the key's values, newest first. It also yields those of any key with the same hash, so check each one. */
  *candidates(key: string): Generator<Value> {
    for (let added = this.recent.get(key); added; added = added.earlier) yield added.value;
    if (this.stored) yield* this.stored(key);
  }

  /** Yields the values that no snapshot has yet. */
  *unsaved(): Generator<IndexRow<Value>> {
    for (const newest of this.recent.values())
      for (let added: Added<Value> | undefined = newest; added; added = added.earlier) yield added;
  }
}
