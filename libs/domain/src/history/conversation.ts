// A path holds a tool's log in the order of its lines. Its conversation is the part that the tool has
// not rewound. On a path without such lines, the two are the same.

import { atDepth, isOnPath, newestWhere } from '../common/chain.js';
import { shownThrough } from './edits.js';
import { commonAncestor, type Entry } from './entry.js';

export const entryBefore = ({ resumes, parent }: Entry): Entry | undefined => resumes ?? parent;

/** The conversation from `head` back to, but without, `stop`. */
export function* walkConversation(head: Entry, stop?: Entry): Generator<Entry> {
  let entry: Entry | undefined = head;
  for (; entry && entry.depth > (stop?.depth ?? -1); entry = entryBefore(entry)) yield entry;
}

/** The conversation after `base` up to `head`, oldest first. */
export const conversationBetween = (base: Entry | undefined, head: Entry): Entry[] =>
  [...walkConversation(head, base)].reverse();

/** An entry of the path to `head` or, if it has been rewound, the entry that the tool went back to. */
function lastKept(entry: Entry, { path: { resumption } }: Entry): Entry {
  if (!resumption || resumption.at <= entry.depth) return entry;
  const earlier = newestWhere(resumption, ({ at }) => at <= entry.depth);
  const next = atDepth(resumption, (earlier?.depth ?? -1) + 1);
  return next && next.to.depth < entry.depth ? next.to : entry;
}

export const isInConversation = (entry: Entry, head: Entry): boolean =>
  isOnPath(entry, head) && lastKept(entry, head) === entry;

/** As `newestWhere`, for a test that all earlier entries of the conversation pass too. */
export function newestInConversation(
  head: Entry,
  passes: (entry: Entry) => boolean,
): Entry | undefined {
  const found = newestWhere(head, (entry) => passes(lastKept(entry, head)));
  return found && lastKept(found, head);
}

/** The entry of the conversation that comes next after one of its own. */
export function entryAfter(entry: Entry, head: Entry): Entry | undefined {
  const last = newestWhere(head, (other) => lastKept(other, head).depth <= entry.depth);
  return last === head ? undefined : last && atDepth(head, last.depth + 1);
}

/** The entry with the last message that a model is shown, with the edits that apply at `view`. */
export function lastShown(head: Entry, view: Pick<Entry, 'path'> = head): Entry | undefined {
  const count = shownThrough(view, head);
  const before = newestInConversation(head, (entry) => shownThrough(view, entry) < count);
  return before && entryAfter(before, head);
}

/** The newest entry that is in both conversations. */
export function lastShared(a: Entry, b: Entry): Entry {
  for (let entry = commonAncestor(a, b); ;) {
    const kept = lastKept(lastKept(entry, a), b);
    if (kept === entry) return entry;
    entry = kept;
  }
}
