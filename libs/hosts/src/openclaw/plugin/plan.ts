// Works out which entries to append so that a transcript continues from a stored context. OpenClaw's transcript is a
// tree, so the part of that context that it already has is reused, and only the rest is copied.

import { randomBytes } from 'node:crypto';
import { isPrompt, withoutSuffix, withSuffix, type Entry, type Load } from './protocol.js';

interface Match {
  readonly id: string;
  /** How many messages of the conversation to load are already in the transcript, up to and including the entry `id`. */
  readonly count: number;
}

type ById = ReadonlyMap<string, Entry>;

const markersIn = (entry: Entry): number => JSON.stringify(entry).split('[erased').length;

/** Whether the transcript's entry can stand for the wanted one. It cannot if it has text that has been erased from the store. */
const standsFor = (entry: Entry, wanted: Entry | undefined): boolean =>
  withoutSuffix(entry.id) === wanted?.id && markersIn(entry) >= markersIn(wanted);

/** Whether the messages that this compaction kept, instead of summarising them, include all of `wanted`, in order. */
function keepsAll(compaction: Entry, wanted: readonly Entry[], byId: ById): boolean {
  let missing = wanted.length;
  let entry: Entry | undefined = compaction;
  while (entry && entry.id !== compaction.firstKeptEntryId) {
    entry = byId.get(entry.parentId ?? '');
    if (entry && standsFor(entry, wanted[missing - 1])) missing--;
  }
  return missing === 0;
}

/** Finds the transcript entry whose context is the longest prefix of the wanted context. */
function longestMatch(
  present: readonly Entry[],
  wanted: readonly Entry[],
  byId: ById,
): Match | undefined {
  // OpenClaw never goes back to before a reset, so only the entries after the last reset can match.
  const resetAt = present.findLastIndex(({ type }) => type === 'reset');
  const reset = present[resetAt];
  if (reset?.firstKeptEntryId !== undefined) return undefined;
  const summaryAt = wanted.findIndex(({ type }) => type === 'compaction');
  let best: Match | undefined = reset && { id: reset.id, count: 0 };
  const counts = new Map<string | null | undefined, number>([[reset?.id ?? null, 0]]);
  for (const entry of present.slice(resetAt + 1)) {
    const before = entry.type === 'compaction' ? summaryAt : counts.get(entry.parentId);
    if (before === undefined) continue;
    if (withoutSuffix(entry.id) === wanted[before]?.id) {
      if (!standsFor(entry, wanted[before])) continue;
      if (entry.type === 'compaction' && !keepsAll(entry, wanted.slice(0, before), byId)) continue;
      counts.set(entry.id, before + 1);
      if (before >= (best?.count ?? 0)) best = { id: entry.id, count: before + 1 };
    } else if (entry.type !== 'compaction' && !isPrompt(entry)) {
      // Step over transcript entries that are not part of the conversation, such as commands and OpenClaw's timed check-ins.
      counts.set(entry.id, before);
    }
  }
  return best;
}

export function entriesToAppend(present: readonly Entry[], { entries, head }: Load): Entry[] {
  const suffix = randomBytes(4).toString('hex');
  const timestamp = new Date().toISOString();
  const byId = new Map(present.map((entry) => [entry.id, entry]));
  const match = longestMatch(present, entries, byId);
  const reset = { type: 'reset', id: 'reset', timestamp, reason: 'reset' };
  // End with a marker that holds the stored head's id, so that a later rewind to this point can be found in the store.
  const end = { type: 'custom', id: `${head}:end`, timestamp, customType: 'anabranch.loaded' };
  const added: Entry[] = [
    ...(match || present.length === 0 ? [] : [reset]),
    ...entries.slice(match?.count ?? 0),
    end,
  ];

  const ids = new Map<string, string>();
  for (let entry = byId.get(match?.id ?? ''); entry; entry = byId.get(entry.parentId ?? ''))
    if (!ids.has(withoutSuffix(entry.id))) ids.set(withoutSuffix(entry.id), entry.id);

  let parentId = match?.id ?? present.at(-1)?.id ?? null;
  const taken = new Set<string>();
  return added.map((entry) => {
    // Ids must be unique, so a message that a merge has brought in twice gets a new random id suffix the second time.
    const id = withSuffix(entry.id, taken.has(entry.id) ? randomBytes(4).toString('hex') : suffix);
    taken.add(entry.id);
    ids.set(entry.id, id);
    const copy = {
      ...entry,
      id,
      parentId,
      firstKeptEntryId: ids.get(entry.firstKeptEntryId ?? ''),
    };
    parentId = id;
    return copy;
  });
}
