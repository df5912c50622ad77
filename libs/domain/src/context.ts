import { isOnPath, newestWhere } from './chain.js';
import { commonAncestor, entriesBetween, isShown, type Entry, type Message } from './entry.js';
import { Problem, quote } from './problem.js';
import type { Resolved } from './refs.js';
import { moveAt } from './session.js';

export interface PlacedMessage {
  readonly entry: Entry;
  readonly message: Message;
}

export function messagesOf(entries: readonly Entry[]): PlacedMessage[] {
  return entries.flatMap((entry) => entry.messages.map((message) => ({ entry, message })));
}

export interface ContextWindow {
  /** How many messages of the reader's earlier context still stand. */
  readonly keep: number;
  readonly messages: readonly PlacedMessage[];
  readonly stateChanged: boolean;
}

/**
 * What a model is sent for a ref or, with `since`, what differs from the context at that version.
 * A number that was never a version of this branch says nothing about what the reader holds.
 */
export function contextWindow({ ref, entry, at }: Resolved, since?: number): ContextWindow {
  let held: Entry | undefined;
  if (since !== undefined) {
    if (!at) {
      throw new Problem('invalid_request', `"since" needs a branch, and ${quote(ref)} is not one.`);
    }
    const move = moveAt(at.branch, since);
    if (move?.stamp.revision === since) held = move.head;
  }
  const base = held && commonAncestor(held, entry);
  return {
    keep: base?.path.shownMessages ?? 0,
    messages: messagesOf(entriesBetween(base, entry)).filter(({ message }) => isShown(message)),
    stateChanged: !held || held.path.state !== entry.path.state,
  };
}

/** The newest entry on the path that leaves at least `count` messages after it, or the root. */
export function entryBeforeLast(head: Entry, count: number): Entry | undefined {
  const limit = Math.max(0, head.path.storedMessages - count);
  return newestWhere(head, ({ path }) => path.storedMessages <= limit);
}

/** All that is stored on a path, oldest first, whether a model is shown it or not. */
export function storedMessages(
  head: Entry,
  { after, last }: { after?: Entry; last?: number },
): PlacedMessage[] {
  if (after && !isOnPath(after, head)) {
    throw new Problem(
      'invalid_request',
      `"after" is ${after.id}, which is not on the path to ${head.id}. If the branch was rewound, read it again without "after".`,
    );
  }
  const available = head.path.storedMessages - (after?.path.storedMessages ?? 0);
  const count = Math.min(available, last ?? available);
  const messages = messagesOf(entriesBetween(entryBeforeLast(head, count), head));
  return messages.slice(messages.length - count);
}
