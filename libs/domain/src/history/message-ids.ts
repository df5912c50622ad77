// An index of entries by the ids that callers and agents' transcript files gave their messages.

import { hash, type Map } from 'immutable';
import { isOnPath } from '../common/chain.js';
import type { Entry } from './entry.js';

/** Message ids are hashed into this many buckets. One map key per id takes four times the memory on a long transcript. */
const BUCKETS = 2 ** 15;

/** A linked list of entries, newest first. */
interface Bucket {
  readonly entry: Entry;
  readonly earlier: Bucket | undefined;
}

export type MessageIds = Map<number, Bucket>;

const bucketOf = (id: string): number => hash(id) & (BUCKETS - 1);

/** The index key for transcript lines whose parent `id` is missing. It is not `id` itself, to keep lookups of `id` fast. */
const orphanKey = (id: string): string => `\0${id}`;

const messagesIn = ({ compaction, messages }: Entry): Entry['messages'] =>
  compaction?.job ? compaction.messages : messages;

export function withIdsOf(known: MessageIds, entries: readonly Entry[]): MessageIds {
  return known.withMutations((ids) => {
    function add(id: string | undefined, entry: Entry): void {
      if (id === undefined) return;
      const earlier = ids.get(bucketOf(id));
      if (earlier?.entry !== entry) ids.set(bucketOf(id), { entry, earlier });
    }
    for (const entry of entries) {
      for (const { id, line } of messagesIn(entry)) {
        add(id, entry);
        add(line?.id, entry);
        if (line?.awaits !== undefined) add(orphanKey(line.awaits), entry);
      }
    }
  });
}

/** Yields the entries that have a message with this id, newest first. */
export function* entriesWithId(ids: MessageIds, id: string): Generator<Entry> {
  for (let next = ids.get(bucketOf(id)); next; next = next.earlier)
    if (messagesIn(next.entry).some((one) => one.id === id || one.line?.id === id))
      yield next.entry;
}

export function messageOnPath(ids: MessageIds, id: string, head: Entry): Entry | undefined {
  for (const entry of entriesWithId(ids, id)) if (isOnPath(entry, head)) return entry;
  return undefined;
}

/** Yields the transcript lines that name `id` as their parent but were appended before any line had that id, newest first. */
export function* entriesAwaiting(ids: MessageIds, id: string): Generator<Entry> {
  for (let next = ids.get(bucketOf(orphanKey(id))); next; next = next.earlier)
    if (next.entry.messages[0]?.line?.awaits === id) yield next.entry;
}
