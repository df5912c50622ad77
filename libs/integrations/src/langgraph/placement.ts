// Works out how to change a branch's context so that it matches the graph's list of messages.

import { entryNumber } from '../entry-number.js';
import type { Saved } from './journal.js';
import { idOf, isMessage } from './serialization.js';
import type { Message, Transcript } from './transcript.js';

/** A change to the context: keep its first `keep` messages, and then append `add`. */
export interface Placement {
  readonly keep: number;
  readonly add: readonly unknown[];
}

export const unchangedPlacement = ({ messages }: Transcript): Placement => ({
  keep: messages.length,
  add: [],
});

/** Returns the messages that LangGraph tasks have appended to the branch, but that no checkpoint includes yet. */
export function pendingIn({ messages }: Transcript, latest: Saved | undefined): Set<Message> {
  const spans = (latest ? [latest, ...latest.writes] : []).map(({ entry, record }) => ({
    from: entryNumber(entry) - (record.pending ?? 0),
    to: entryNumber(entry),
  }));
  const isPending = (at: number): boolean => spans.some(({ from, to }) => from <= at && at < to);
  return new Set(messages.filter(({ entry }) => isPending(entryNumber(entry))));
}

/** Returns the latest checkpoint's messages as they are now, including merges and other writers' changes. */
export function listNow(context: Transcript, latest: Saved | undefined): Message[] {
  const pending = pendingIn(context, latest);
  // End the list before any tool result that no checkpoint has yet, so that no other message gets between it and its call.
  const result = [...pending].find(({ json }) => isMessage(json) && 'tool_call_id' in json.kwargs);
  const end = result && context.messages.indexOf(result);
  return context.messages.slice(0, end).filter((message) => !pending.has(message));
}

/** Returns the messages that an update appends to the context, or none if the update also edits or removes any. */
export function additionsOf(update: unknown, context: Transcript): unknown[] {
  const fresh = [update]
    .flat()
    .filter((json) => context.indexOf(context.identify(json)) === undefined);
  const ids = new Set(context.messages.map(({ json }) => idOf(json)));
  return fresh.every((json) => isMessage(json) && !ids.has(idOf(json))) ? fresh : [];
}

/** Returns the placement that makes the context equal to `list`. */
export function replacingPlacement(context: Transcript, list: readonly unknown[]): Placement {
  const differs = list.findIndex(
    (json, at) => context.identify(json) !== context.messages[at]?.key,
  );
  const keep = differs === -1 ? list.length : differs;
  return { keep, add: list.slice(keep) };
}

/** Returns how to apply the graph's change from `before` to `list` to the context, keeping other writers' messages. */
export async function mergingPlacement(
  context: Transcript,
  list: readonly unknown[],
  before: readonly unknown[],
  pending: ReadonlySet<Message>,
  isCompaction: (entry: string) => Promise<boolean>,
): Promise<Placement> {
  const { messages } = context;
  const keys = list.map((json) => context.identify(json));
  const earlier = before.map((json) => context.identify(json));
  const [had, has] = [new Set(earlier), new Set(keys)];

  const ahead = messages.filter(
    (message) => pending.has(message) || (has.has(message.key) && !had.has(message.key)),
  );
  const stored = [...earlier, ...ahead.map(({ key }) => key)];
  if (stored.every((key, at) => key === keys[at]))
    return { keep: messages.length, add: list.slice(stored.length) };

  const others = messages.filter(
    (message) => !had.has(message.key) && !has.has(message.key) && !pending.has(message),
  );
  // Leave out a compaction's summary, because the graph's `list` still has the messages that the summary replaced.
  const first = others[0]?.entry;
  const summary = first !== undefined && (await isCompaction(first)) ? first : undefined;
  const kept = others.filter(({ entry }) => entry !== summary).map(({ json }) => json);
  return replacingPlacement(context, [...list, ...kept]);
}
