// Entries by the ids that callers and tools gave their messages.

import type { Map } from 'immutable';
import { isOnPath } from './chain.js';
import type { Entry } from './entry.js';

/** The entries that have one id, newest first. A log has an id for each line, so this has to be small. */
interface Namesakes {
  readonly entry: Entry;
  readonly earlier: Namesakes | undefined;
}

export type MessageIds = Map<string, Namesakes>;

export function withIdsOf(known: MessageIds, entries: readonly Entry[]): MessageIds {
  return known.withMutations((ids) => {
    for (const entry of entries) {
      const messages = entry.compaction?.job ? entry.compaction.messages : entry.messages;
      for (const id of messages.flatMap(({ id, line }) => [id, line?.id])) {
        if (id === undefined) continue;
        const earlier = ids.get(id);
        if (earlier?.entry !== entry) ids.set(id, { entry, earlier });
      }
    }
  });
}

export function* entriesWithId(ids: MessageIds, id: string): Generator<Entry> {
  for (let next = ids.get(id); next; next = next.earlier) yield next.entry;
}

export function messageOnPath(ids: MessageIds, id: string, head: Entry): Entry | undefined {
  for (const entry of entriesWithId(ids, id)) if (isOnPath(entry, head)) return entry;
  return undefined;
}
