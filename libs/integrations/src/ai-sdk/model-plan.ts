// Plans how to save a list of model messages. They have no ids, so they are matched with the branch by content.

import { entryNumber } from '../entry-number.js';
import type { Json } from './encoding.js';
import type { Copies } from './erased-copies.js';
import { stale, type Path, type Plan, type Reader, type Stored } from './path.js';
import { isPrefixOf } from './continuation.js';

/** The entries that a caller last loaded or saved, and the branch's epoch at that time. */
export interface Seen {
  readonly epoch: number;
  readonly entries: readonly string[];
}

interface ModelPlan extends Plan {
  /** The entry ids of the messages that the caller passed to `save` and that were already stored. */
  readonly matched: readonly string[];
}

/** Where matching starts: after `skip` messages of the list being saved, and after `start` stored messages. */
interface Base {
  readonly skip: number;
  readonly start: number;
}

const ROOT = 'e0';

const entriesOf = (messages: readonly Stored[]): string[] => messages.map(({ entry }) => entry);

const startsWith = (list: readonly Json[], start: readonly Stored[], copies: Copies): boolean =>
  start.every(({ message }, at) => copies.match(list[at], message));

/** Finds where `list` lines up with the stored messages. `list` may begin with a compaction's summary instead of them. */
async function baseOf(
  reader: Reader,
  path: Path,
  list: readonly Json[],
  latest: Path,
  copies: Copies,
): Promise<Base> {
  const stored = new Set(path.entries);
  const firstTurn = path.messages.findIndex(({ message }) => message.role !== 'system');
  const isFromStart = startsWith(list, path.messages.slice(0, firstTurn + 1), copies);
  for (let context = latest; ;) {
    const skip = context.messages.findLastIndex(({ entry }) => !stored.has(entry)) + 1;
    const [compaction, next] = [context.messages[skip - 1], context.messages[skip]];
    if (compaction && startsWith(list, context.messages.slice(0, skip), copies)) {
      const first = next ? entryNumber(next.entry) : entryNumber(context.head) + 1;
      const start = path.messages.filter(({ entry }) => entryNumber(entry) < first).length;
      return { skip, start };
    }
    if (!compaction || isFromStart) return { skip: 0, start: 0 };
    context = await reader.context(`${compaction.entry}~1`);
  }
}

/**
 * Returns the index among the stored messages of each leading message of `list` that is already stored. Each match must
 * directly follow the previous match or, if another writer came in between, name that match in its `meta.after`.
 */
function matchPositions(
  { messages }: Path,
  list: readonly Json[],
  start: number,
  strictly: boolean,
  copies: Copies,
): number[] {
  const followers = new Map<unknown, number[]>();
  for (const [at, { meta }] of messages.entries())
    if (meta?.after !== undefined && !strictly)
      followers.set(meta.after, [...(followers.get(meta.after) ?? []), at]);

  interface Match {
    readonly at: number;
    readonly before?: Match;
  }
  let matches: Match[] = [{ at: start - 1 }];
  for (const message of list) {
    const next = new Map<number, Match>();
    for (const before of matches) {
      const others = followers.get(messages[before.at]?.entry ?? ROOT) ?? [];
      for (const at of [before.at + 1, ...others])
        if (at > before.at && copies.match(message, messages[at]?.message))
          next.set(at, { at, before });
    }
    if (next.size === 0) break;
    matches = [...next.values()];
  }
  const positions: number[] = [];
  for (let match = matches.at(-1); match?.before; match = match.before) positions.push(match.at);
  return positions.reverse();
}

/** Returns the first of the `later` messages that a save should replace, skipping any that its caller cannot have seen. */
async function firstReplaced(
  reader: Reader,
  later: readonly Stored[],
  seen?: Seen,
): Promise<Stored | undefined> {
  if (seen) {
    const known = new Set(seen.entries);
    return later.find(({ entry }) => known.has(entry));
  }
  for (const stored of later)
    if ((await reader.session.entry(stored.entry)).job === undefined) return stored;
  return undefined;
}

function checkNotRewound(path: Path, { entries }: Seen): void {
  const tip = entries.at(-1);
  if (tip !== undefined && !path.entries.includes(tip)) throw stale();
}

/** Plans an append. Reads only the last message, unless the branch was rewound since the caller loaded it. */
export async function planAppend(
  reader: Reader,
  list: readonly Json[],
  seen?: Seen,
): Promise<Plan> {
  const path = await reader.stored({ last: 1 });
  if (seen && seen.epoch !== path.epoch)
    checkNotRewound(await reader.stored({ ref: path.head }), seen);
  return { path, add: list.map((message) => ({ message, meta: null })) };
}

export async function planModelSave(
  reader: Reader,
  list: readonly Json[],
  { edit = false, seen, copies }: { edit?: boolean; seen?: Seen; copies: Copies },
): Promise<ModelPlan> {
  const context = await reader.context();
  const isRewound = seen !== undefined && seen.epoch !== context.epoch;
  if (!isRewound && startsWith(list, context.messages, copies)) {
    const add = list.slice(context.messages.length).map((message) => ({ message, meta: null }));
    return { path: context, add, matched: entriesOf(context.messages) };
  }

  // Keep the version from the first read, so that the write is refused if the branch has moved since then.
  const path = {
    ...(await reader.stored({ ref: context.head })),
    version: context.version,
    epoch: context.epoch,
  };
  const { skip, start } = await baseOf(reader, path, list, context, copies);
  const positions = matchPositions(path, list.slice(skip), start, edit, copies);
  const end = (positions.at(-1) ?? start - 1) + 1;
  const matched = positions.flatMap((at) => path.messages[at]?.entry ?? []);
  const later = path.messages.slice(end);
  const fresh = copies.withErasures(list.slice(skip + positions.length), later);
  const [first] = fresh;
  if (!edit && !first) return { path, add: [], matched };

  if (!edit && isRewound) checkNotRewound(path, seen);
  const from = edit ? later[0] : await firstReplaced(reader, later, seen);
  const continues =
    from === later.at(-1) && first?.role === 'assistant' && from && isPrefixOf(from.message, first);
  const after = { after: path.messages[end - 1]?.entry ?? ROOT };
  const add = fresh.map((message, at) => ({
    message,
    meta: at === 0 && from !== later[0] ? after : null,
  }));
  return { path, from, isEdit: !continues, add, matched };
}
