import type { Entry, Session } from '#client';
import { numberOf } from '../entry-number.js';
import { isFields } from '../fields.js';
import {
  addressOf,
  FORMAT,
  type CheckpointRecord,
  type StepRecord,
  type Stored,
  type WritesRecord,
} from './records.js';
import { keyOf } from './serial.js';
import type { Held } from './sharing.js';

/** Records that have been read, newest first, and then the entry to read on from. */
interface Link {
  readonly stored?: Stored;
  earlier: Link | string | undefined;
}

export interface Saved extends Stored<CheckpointRecord> {
  /** Oldest first. */
  readonly writes: readonly Stored<WritesRecord>[];
}

const [FIRST_PAGE, LARGEST_PAGE] = [4, 256];

/** A checkpoint without `meta` came by a list of messages, and the entries that it names are not these. */
function recordIn({ format, message, meta }: Entry): StepRecord | undefined {
  const kind = format === FORMAT && isFields(message) && message.langgraph;
  const isStep = kind === 'writes' || (kind === 'checkpoint' && isFields(meta));
  return isStep ? (message as StepRecord) : undefined;
}

/** The records of a thread, read backwards from a head, and only as far as they are needed. */
export class Journal {
  readonly held = new Map<string, Held>();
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

  /** The entries of a checkpoint's writes, among those that have been read. */
  writesFor(address: Pick<StepRecord, 'ns' | 'id'>): string[] {
    return [...this.records]
      .filter(
        ([, { langgraph, ns, id }]) =>
          langgraph === 'writes' && id === address.id && ns === address.ns,
      )
      .map(([entry]) => entry);
  }

  /** Newest first. */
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
        for (const at of [...later, ...(record.early ?? [])].sort(
          (a, b) => numberOf(a) - numberOf(b),
        ))
          writes.push({ entry: at, record: (await this.at(at)) as WritesRecord });
        yield { entry, record, writes };
      }
    }
  }

  /** Without an id, the latest of the namespace. */
  async find(ns: string, id?: string): Promise<Saved | undefined> {
    for await (const saved of this.checkpoints())
      if (saved.record.ns === ns && saved.record.id === (id ?? saved.record.id)) return saved;
    return undefined;
  }

  /** Whether a subgraph has begun from the latest checkpoint. It may have been stored before that. */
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
    for (const [at, json] of record.held?.entries() ?? []) this.held.set(keyOf(json), [at, entry]);
    return stored;
  }
}
