// How a branch's context follows the graph's list of messages.

import { numberOf } from '../entry-number.js';
import type { Saved } from './journal.js';
import { idOf, isMessage } from './serial.js';
import type { Said, Transcript } from './transcript.js';

/** The context becomes its first `keep` messages, and then `add`. */
export interface Placement {
  readonly keep: number;
  readonly add: readonly unknown[];
}

export const unmoved = ({ messages }: Transcript): Placement => ({
  keep: messages.length,
  add: [],
});

/** The messages that are on the branch only as writes to its latest checkpoint. */
export function pendingIn({ messages }: Transcript, latest: Saved | undefined): Set<Said> {
  const spans = (latest ? [latest, ...latest.writes] : []).map(({ entry, record }) => ({
    from: numberOf(entry) - (record.pending ?? 0),
    to: numberOf(entry),
  }));
  const isPending = (at: number): boolean => spans.some(({ from, to }) => from <= at && at < to);
  return new Set(messages.filter(({ entry }) => isPending(numberOf(entry))));
}

/** The list that the latest checkpoint has now, with what merges and others have done since. */
export function listNow(context: Transcript, latest: Saved | undefined): Said[] {
  const pending = pendingIn(context, latest);
  // The graph will put a pending result last, so what came after it would part it from its call.
  const result = [...pending].find(({ json }) => isMessage(json) && 'tool_call_id' in json.kwargs);
  const end = result && context.messages.indexOf(result);
  return context.messages.slice(0, end).filter((said) => !pending.has(said));
}

/** What an update adds to the end of the context. Nothing, if it does anything else as well. */
export function additionsOf(update: unknown, context: Transcript): unknown[] {
  const fresh = [update]
    .flat()
    .filter((json) => context.placeOf(context.identify(json)) === undefined);
  const ids = new Set(context.messages.map(({ json }) => idOf(json)));
  return fresh.every((json) => isMessage(json) && !ids.has(idOf(json))) ? fresh : [];
}

/** Makes the context exactly this list. */
export function rewritten(context: Transcript, list: readonly unknown[]): Placement {
  const differs = list.findIndex(
    (json, at) => context.identify(json) !== context.messages[at]?.key,
  );
  const keep = differs === -1 ? list.length : differs;
  return { keep, add: list.slice(keep) };
}

/** Makes the change from `before` to `list`, and keeps what others have added meanwhile. */
export async function continued(
  context: Transcript,
  list: readonly unknown[],
  before: readonly unknown[],
  pending: ReadonlySet<Said>,
  isCompaction: (entry: string) => Promise<boolean>,
): Promise<Placement> {
  const { messages } = context;
  const keys = list.map((json) => context.identify(json));
  const earlier = before.map((json) => context.identify(json));
  const [had, has] = [new Set(earlier), new Set(keys)];

  const ahead = messages.filter(
    (said) => pending.has(said) || (has.has(said.key) && !had.has(said.key)),
  );
  const stored = [...earlier, ...ahead.map(({ key }) => key)];
  if (stored.every((key, at) => key === keys[at]))
    return { keep: messages.length, add: list.slice(stored.length) };

  const others = messages.filter(
    (said) => !had.has(said.key) && !has.has(said.key) && !pending.has(said),
  );
  // A compaction's summary comes first, and stands for messages that the list has.
  const first = others[0]?.entry;
  const summary = first !== undefined && (await isCompaction(first)) ? first : undefined;
  const kept = others.filter(({ entry }) => entry !== summary).map(({ json }) => json);
  return rewritten(context, [...list, ...kept]);
}
