import type { Session } from '../aggregate/session.js';
import { required } from '../common/problem.js';
import { entryNumber, type EntryId } from '../events/common.js';
import type { Entry } from '../history/entry.js';
import { SLICE, type Steps } from '../queries/steps.js';

/** The flags of an entry. A session can have millions of entries, so each gets one byte. */
const MARKED = 1;
const ON_PATH = 2;

/** Tracks the entries that an erasure changes, their copies, the summaries that cover them, and the paths that hold any. */
export class AffectedEntries {
  private flags = new Uint8Array(0);
  /** The number of the first entry whose flags may be out of date. */
  private next = Infinity;

  mark(id: EntryId): void {
    const number = entryNumber(id);
    this.makeRoom(number + 1);
    this.flags[number] = MARKED;
    this.next = Math.min(this.next, number);
  }

  /** Whether the entry is marked, or is a copy or a merge's summary of one that is. Call `spread` first. */
  has(id: EntryId): boolean {
    return this.hasFlag(id, MARKED);
  }

  /** Whether the path up to this entry has such an entry. Call `spread` first. */
  isOnPathTo({ id }: Entry): boolean {
    return this.hasFlag(id, ON_PATH);
  }

  /** Passes the marks on to later entries. One pass is enough, because an entry refers only to older ones. */
  *spread({ entries }: Session): Steps<void> {
    this.makeRoom(entries.size);
    for (; this.next < entries.size; this.next++) {
      const entry = required(entries.get(this.next), 'entry');
      const { id, parent, origin, covers = [] } = entry;
      if (this.has(id) || (origin ? [origin] : covers).some((source) => this.has(source.id)))
        this.flags[this.next] = MARKED | ON_PATH;
      else if (parent && this.isOnPathTo(parent)) this.flags[this.next] = ON_PATH;
      if (this.next % SLICE === 0) yield;
    }
  }

  private hasFlag(id: EntryId, flag: number): boolean {
    return ((this.flags[entryNumber(id)] ?? 0) & flag) !== 0;
  }

  private makeRoom(size: number): void {
    if (size <= this.flags.length) return;
    const grown = new Uint8Array(2 * size);
    grown.set(this.flags);
    this.flags = grown;
  }
}
