// Plans how to save a list of UI messages, matching them with the branch by id.

import { invalid } from '../errors.js';
import { isSame, type Json } from './encoding.js';
import { withErasures } from './erased-copies.js';
import { countRewound } from './rewound-messages.js';
import { stale, type Addition, type Path, type Plan, type Reader, type Stored } from './path.js';
import { isPrefixOf } from './continuation.js';

/** A save first reads as many recent messages as it was given, plus this margin. If no id matches, it reads them all. */
const MARGIN = 32;

/** A message that the caller wants to save, with the stored message that has the same id, if any. */
interface Item extends Addition {
  readonly stored: Stored | undefined;
}

const isSummary = ({ id }: Json): boolean => String(id).startsWith('anabranch-');

/** Splits off the parts that the AI SDK appended to a summary message, which it took for the last reply, as a new reply. */
function splitFromSummary(message: Json): Json[] {
  const { id, parts } = message;
  if (!isSummary(message) || !Array.isArray(parts) || parts.length < 2) return [message];
  return [
    { id, role: message.role, parts: parts.slice(0, 1) },
    { ...message, id: `after-${String(id)}`, parts: parts.slice(1) },
  ];
}

export function checkIds(list: readonly Json[]): void {
  const ids = new Set<unknown>();
  for (const [at, { id }] of list.entries()) {
    if (typeof id !== 'string' || id === '')
      throw invalid(`messages[${at}] has no id. Give the UI message stream "generateMessageId".`);
    if (ids.has(id)) throw invalid(`messages[${at}] has the id of an earlier message.`);
    ids.add(id);
  }
}

function itemsOf(list: readonly Json[], path: Path): Item[] {
  const byId = new Map(path.messages.map((stored) => [stored.message.id, stored]));
  return list.map((given, at) => {
    const stored = byId.get(given.id);
    const meta = { id: given.id, after: list[at - 1]?.id };
    return { message: withErasures(given, stored?.message), meta, stored };
  });
}

/** Finds the stored reply to a message, even if other writers' messages have come between them. */
function replyTo({ messages }: Path, { id }: Json): Stored | undefined {
  const own = messages.filter(({ message }) => !isSummary(message));
  return own.find(({ message, meta }, at) => {
    const named =
      meta?.after === undefined || isSummary({ id: meta.after }) ? undefined : meta.after;
    return message.role === 'assistant' && (named ?? own[at - 1]?.message.id) === id;
  });
}

function changeIn({ message, stored }: Item): 'none' | 'details' | 'continued' | 'edited' {
  if (!stored || isSame(message, stored.message)) return 'none';
  const isAhead = isPrefixOf(stored.message, message);
  const isBehind = isPrefixOf(message, stored.message);
  if (isAhead && isBehind) return 'details';
  if (message.role !== 'assistant' || !(isAhead || isBehind)) return 'edited';
  return isAhead ? 'continued' : 'none';
}

/** Drops the messages that `load` returned as a compaction's summary, so that they are not saved as new messages. */
async function withoutSummaries(
  reader: Reader,
  path: Path,
  items: readonly Item[],
): Promise<Item[]> {
  const own = items.filter(({ message, stored }) => stored ?? !isSummary(message));
  if (own.length === 0 || own[0]?.stored) return own;
  const ids = new Set((await reader.context(path.head)).messages.map(({ message }) => message.id));
  return own.filter(({ message, stored }) => stored ?? !ids.has(message.id));
}

/** Plans a save that makes the branch match the list. Messages covered by a summary in the list are kept. */
async function planEdit(reader: Reader, list: readonly Json[]): Promise<Plan> {
  const path = await reader.stored();
  const context = await reader.context(path.head);
  const stored = new Set(path.entries);
  const skip = context.messages.findLastIndex(({ entry }) => !stored.has(entry)) + 1;
  const isCompacted = skip > 0 && list[skip - 1]?.id === context.messages[skip - 1]?.message.id;
  const [line, rest] = isCompacted ? [context.messages, skip] : [path.messages, 0];
  const items = itemsOf(list, path);
  let at = rest;
  for (let next; (next = line[at]) && isSame(next.message, items[at]?.message);) at++;
  const id = line[at]?.message.id;
  const from =
    id === undefined ? undefined : path.messages.find(({ message }) => message.id === id);
  return { path, from, isEdit: true, add: items.slice(at) };
}

/** Plans the save of `given`. `seen` maps each message id to its entry id when this writer last loaded or saved it. */
export async function planUISave(
  reader: Reader,
  given: readonly Json[],
  { edit, seen }: { edit?: boolean; seen: ReadonlyMap<unknown, string> },
): Promise<Plan> {
  const list = given.flatMap(splitFromSummary);
  if (edit) return planEdit(reader, list);
  const last = list.length + MARGIN;
  let path = await reader.stored({ last });
  if (path.entries.length >= last && !itemsOf(list, path).some(({ stored }) => stored))
    path = await reader.stored();

  const all = itemsOf(list, path);
  const anchor = all.findLastIndex(({ stored }) => stored);
  const unknown = all.slice(anchor + 1);
  const candidates =
    anchor === -1
      ? await withoutSummaries(reader, path, unknown)
      : unknown.filter(({ message }) => !isSummary(message));
  const rewound = await countRewound(
    reader,
    candidates.map(({ message }) => message),
  );
  const fresh = candidates.slice(rewound);
  if (rewound > 0 && fresh[0]?.message.role !== 'user') {
    // The messages look rewound, but a concurrent save may have just stored them. Plan again if the branch has moved.
    const { version } = await reader.session.branch(reader.branch);
    if (version === path.version) throw stale();
    return planUISave(reader, given, { seen });
  }

  // Find the first message that the caller edited. A message can also differ just because the caller's list is stale.
  const edited = all.findIndex(
    (item, at) =>
      changeIn(item) === 'edited' && (at === anchor ? rewound === 0 : all[at + 1]?.stored),
  );
  const from = all[edited]?.stored;
  if (from) {
    // Refuse a reply to a message that someone has edited since. Saving it would restore the message's old text.
    const isOutdated = (seen.get(from.message.id) ?? from.entry) !== from.entry;
    if (isOutdated && fresh[0]?.message.role === 'assistant') throw stale();
    const add = [...all.slice(edited, anchor + 1).filter(({ stored }) => stored), ...fresh];
    return { path, from, isEdit: true, add };
  }

  const prompt = all[anchor]?.message;
  const asksAgain = prompt?.role === 'user' && rewound === 0 && fresh[0]?.message.role !== 'user';
  const reply = asksAgain ? replyTo(path, prompt) : undefined;
  if (reply) return { path, from: reply, isEdit: true, add: fresh };

  const isNewest = (item: Item): boolean =>
    item === all.at(-1) && item.stored === path.messages.at(-1);
  const updates = new Map(
    all
      .filter(
        (item) =>
          changeIn(item) === 'continued' || (isNewest(item) && changeIn(item) === 'details'),
      )
      .map(({ stored, message }) => [stored, message]),
  );
  const first = path.messages.findIndex((stored) => updates.has(stored));
  const rewritten = (first === -1 ? [] : path.messages.slice(first)).map((stored) => ({
    message: updates.get(stored) ?? stored.message,
    meta: stored.meta,
  }));
  return { path, from: path.messages[first], add: [...rewritten, ...fresh] };
}
