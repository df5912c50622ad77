// Gives the domain a snapshot's objects as if they were all in memory. Each is a handle: a proxy that reads the
// object's page when a field is used. Pages never change and are read synchronously, so the domain stays pure.

import { Problem, SHARED, type Shared } from '#domain';
import { decode } from './encoding.js';
import type { PageCache } from './page-cache.js';
import type { IndexName, SnapshotFile } from './snapshot-file.js';

/** Handles are freed in groups of this many, because a weak reference for each would cost more than the handle. */
const GROUP_SIZE = 64;
/** The memory of a page for each character of its text. It measures about 1.3, and up to 2.3 while only a part is parsed. */
const BYTES_PER_CHARACTER = 2;

const ADDRESS = Symbol('address');

/** Thrown when a snapshot turns out to be gone or damaged. Loading the session again replays it from the log. */
export class SnapshotLost extends Problem {
  constructor() {
    super('unavailable', "The session's snapshot was lost, and is being rebuilt. Try again.");
  }
}

/** Runs work again if a snapshot was lost under it. The work must load its session itself, and must not have written. */
export async function retryIfSnapshotLost<Result>(work: () => Promise<Result>): Promise<Result> {
  try {
    return await work();
  } catch (error) {
    if (error instanceof SnapshotLost) return work();
    throw error;
  }
}

type Fields = Record<string | symbol, unknown>;

class Slot {
  readonly handle: Shared = new Proxy(this, TRAPS) as unknown as Shared;
  /** The object's text when its page has been read, and the object itself once it has been used. */
  content: string | Fields | undefined = undefined;

  constructor(
    readonly objects: StoredObjects,
    readonly address: number,
    /** Keeps the group alive for as long as the handle is held, so that an address never has two handles. */
    readonly group: readonly unknown[],
  ) {}

  get fields(): Fields {
    return typeof this.content === 'object' ? this.content : this.objects.read(this);
  }
}

const TRAPS: ProxyHandler<Slot> = {
  get(slot, name) {
    if (name === SHARED) return true;
    return name === ADDRESS ? slot.address : slot.fields[name];
  },
  has: (slot, name) => name in slot.fields,
  ownKeys: (slot) => Reflect.ownKeys(slot.fields),
  getOwnPropertyDescriptor: (slot, name) => Reflect.getOwnPropertyDescriptor(slot.fields, name),
  getPrototypeOf: (slot) => Reflect.getPrototypeOf(slot.fields),
};

/** The address of an object that a snapshot has already, or undefined for an object that is only in memory. */
export const storedAddressOf = (object: Shared): number | undefined =>
  (object as { [ADDRESS]?: number })[ADDRESS];

/** The objects of one snapshot. */
export class StoredObjects {
  isLost = false;
  private readonly groups = new Map<number, WeakRef<Slot[]>>();

  constructor(
    readonly id: number,
    private readonly file: SnapshotFile,
    private readonly cache: PageCache,
    private readonly onLost: (cause: unknown) => void,
  ) {}

  readonly objectAt = (address: number): Shared => this.slotAt(address).handle;

  /** Yields the objects that an index has under the key's hash, newest first. It sees the index's first `size` values. */
  *lookUp(index: IndexName, key: string, size: number): Generator<Shared> {
    for (let before = size; before > 0;) {
      const found = this.orLost(() => this.file.indexed(this.id, index, key, before));
      for (const { address } of found.rows) yield this.objectAt(address);
      before = found.continuesBefore;
    }
  }

  read(slot: Slot): Fields {
    return this.orLost(() => {
      if (slot.content === undefined) this.readPageOf(slot);
      const fields = decode(slot.content as string, this.objectAt) as Fields;
      fields[SHARED] = true;
      return (slot.content = fields);
    });
  }

  private readPageOf({ address }: Slot): void {
    const { first, text } = this.file.pageWith(this.id, address);
    const slots = text.split('\n').map((line, at) => {
      const slot = this.slotAt(first + at);
      slot.content = line;
      return slot;
    });
    this.cache.add(slots, text.length * BYTES_PER_CHARACTER);
  }

  private slotAt(address: number): Slot {
    const number = Math.floor(address / GROUP_SIZE);
    let group = this.groups.get(number)?.deref();
    if (!group) this.groups.set(number, new WeakRef((group = new Array<Slot>(GROUP_SIZE))));
    return (group[address % GROUP_SIZE] ??= new Slot(this, address, group));
  }

  private orLost<Result>(read: () => Result): Result {
    try {
      return read();
    } catch (error) {
      if (!this.isLost) this.onLost(error);
      this.isLost = true;
      throw new SnapshotLost();
    }
  }
}
