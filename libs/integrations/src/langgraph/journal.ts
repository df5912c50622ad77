import type { Entry, Session } from '#client';
import { entryNumber } from '../entry-number.js';
import { canonicalJson, isFields } from '../fields.js';
import {
  addressOf,
  FORMAT,
  type CheckpointRecord,
  type StepRecord,
  type Stored,
  type WritesRecord,
} from './records.js';
import type { HeldIndex } from './references.js';

/** A node in a linked list of records, newest first. A string in `earlier` is the entry to fetch the next page from. */
interface Link {
  readonly stored?: Stored;
  earlier: Link | string | undefined;
}

export interface Saved extends Stored<CheckpointRecord> {
  /** The checkpoint's pending writes, oldest first. */
  readonly writes: readonly Stored<WritesRecord>[];
}

const [FIRST_PAGE, LARGEST_PAGE] = [4, 256];

/** Returns the checkpoint or writes stored in an entry. A checkpoint without `meta` is a copy with wrong ids, and is skipped. */
function recordIn({ format, message, meta }: Entry): StepRecord | undefined {
  const kind = format === FORMAT && isFields(message) && message.langgraph;
  const isStep = kind === 'writes' || (kind === 'checkpoint' && isFields(meta));
  return isStep ? (message as StepRecord) : undefined;
}

/** Reads a LangGraph thread's stored checkpoints and writes, newest first, fetching only as many pages as are needed. */
export class Journal {
  readonly held = new Map<string, HeldIndex>();
  private readonly records = new Map<string, StepRecord>();
  private newest: Link;

  constructor(
    private readonly session: Session,
    head?: string,
  ) {
    this.newest = { earlier: head };
  }

  get size(): number {
    return this.records.size;
  }

  add(stored: Stored): void {
    this.newest = { stored: this.remember(stored), earlier: this.newest };
  }

  async at(entry: string): Promise<StepRecord> {
    const known = this.records.get(entry);
    if (known) return known;
    const record = (await this.session.entry(entry)).message as StepRecord;
    return this.remember({ entry, record }).record;
  }

  /** Returns the entry ids of a checkpoint's writes, searching only the records that have been read so far. */
  writesFor(address: Pick<StepRecord, 'ns' | 'id'>): string[] {
    return [...this.records]
      .filter(
        ([, { langgraph, ns, id }]) =>
          langgraph === 'writes' && id === address.id && ns === address.ns,
      )
      .map(([entry]) => entry);
  }

  /** Yields each checkpoint with its writes, newest first. */
  async *checkpoints(): AsyncGenerator<Saved> {
    const waiting = new Map<string, string[]>();
    const given = new Set<string>();
    for await (const { entry, record } of this.walk()) {
      const address = addressOf(record);
      const later = waiting.get(address) ?? [];
      if (record.langgraph === 'writes') {
        later.push(entry);
        waiting.set(address, later);
      } else if (!given.has(address)) {
        given.add(address);
        const writes: Stored<WritesRecord>[] = [];
        const entries = [...later, ...(record.early ?? [])];
        for (const at of entries.sort((a, b) => entryNumber(a) - entryNumber(b)))
          writes.push({ entry: at, record: (await this.at(at)) as WritesRecord });
        yield { entry, record, writes };
      }
    }
  }

  /** Finds a checkpoint by its id or, without an id, the latest checkpoint in the namespace. */
  async find(ns: string, id?: string): Promise<Saved | undefined> {
    for await (const saved of this.checkpoints())
      if (saved.record.ns === ns && saved.record.id === (id ?? saved.record.id)) return saved;
    return undefined;
  }

  /** Whether a subgraph has started from this top-level checkpoint, so that the graph is in the middle of a step. */
  async isInSubgraph({ id }: CheckpointRecord): Promise<boolean> {
    for await (const { record } of this.checkpoints()) {
      if (record.ns === '' && record.id !== id) break;
      const { metadata } = record;
      if (isFields(metadata) && isFields(metadata.parents) && metadata.parents[''] === id)
        return true;
    }
    return false;
  }

  private async *walk(): AsyncGenerator<Stored> {
    let limit = FIRST_PAGE;
    for (let link: Link | undefined = this.newest; link;) {
      if (link.stored) yield link.stored;
      if (typeof link.earlier === 'string') {
        link.earlier = await this.page(link.earlier, limit);
        limit = Math.min(limit * 2, LARGEST_PAGE);
      }
      link = link.earlier;
    }
  }

  private async page(from: string, limit: number): Promise<Link> {
    const { items, next } = await this.session.history({ ref: from, limit });
    const first: Link = { earlier: undefined };
    let [last, rest] = [first, next ?? undefined];
    for (const item of items) {
      const record = recordIn(item);
      if (!record) continue;
      last = last.earlier = {
        stored: this.remember({ entry: item.id, record }),
        earlier: undefined,
      };
      if (record.langgraph !== 'checkpoint' || record.left === undefined) continue;
      rest = record.left;
      break;
    }
    last.earlier = rest;
    return first;
  }

  private remember(stored: Stored): Stored {
    const { entry, record } = stored;
    this.records.set(entry, record);
    for (const [at, json] of record.held?.entries() ?? [])
      this.held.set(canonicalJson(json), [at, entry]);
    return stored;
  }
}
