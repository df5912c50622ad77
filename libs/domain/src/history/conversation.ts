// A path contains every line of an agent's transcript file, in file order. The "conversation" is the path without the lines
// that the agent abandoned by going back to an earlier message. If it never went back, the two are the same.

import { atDepth, isOnPath, newestWhere } from '../common/chain.js';
import { shownThrough } from './edits.js';
import { commonAncestor, type Entry } from './entry.js';

export const entryBefore = ({ resumes, parent }: Entry): Entry | undefined => resumes ?? parent;

/** Yields the conversation's entries from `head` backwards, ending before `stop`. */
export function* walkConversation(head: Entry, stop?: Entry): Generator<Entry> {
  let entry: Entry | undefined = head;
  for (; entry && entry.depth > (stop?.depth ?? -1); entry = entryBefore(entry)) yield entry;
}

/** The conversation after `base` up to `head`, oldest first. */
export const conversationBetween = (base: Entry | undefined, head: Entry): Entry[] =>
  [...walkConversation(head, base)].reverse();

/** Returns `entry`, an ancestor of the second argument, or, if the agent later rewound past `entry`, the rewind's target. */
function lastKept(entry: Entry, { path: { resumption } }: Entry): Entry {
  if (!resumption || resumption.at <= entry.depth) return entry;
  const earlier = newestWhere(resumption, ({ at }) => at <= entry.depth);
  const next = atDepth(resumption, (earlier?.depth ?? -1) + 1);
  return next && next.to.depth < entry.depth ? next.to : entry;
}

export const isInConversation = (entry: Entry, head: Entry): boolean =>
  isOnPath(entry, head) && lastKept(entry, head) === entry;

/** The newest entry that passes and that the agent has not rewound. If an entry passes, all earlier ones must pass too. */
export function newestInConversation(
  head: Entry,
  passes: (entry: Entry) => boolean,
): Entry | undefined {
  const found = newestWhere(head, (entry) => passes(lastKept(entry, head)));
  return found && lastKept(found, head);
}

/** The entry that follows `entry` in the conversation at `head`. */
export function entryAfter(entry: Entry, head: Entry): Entry | undefined {
  const last = newestWhere(head, (other) => lastKept(other, head).depth <= entry.depth);
  return last === head ? undefined : last && atDepth(head, last.depth + 1);
}

/** The newest entry up to `head` with a message that is sent to a model. Messages removed by edits at `view` are skipped. */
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
