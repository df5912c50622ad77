import { List, Map } from 'immutable';
import type { EntryId, MessageFacts, Role, ToolCall } from './events.js';

export interface OpenCall extends ToolCall {
  readonly entry: EntryId;
  readonly position: number;
}

/** By id. Real runs repeat ids, even within one message, so each id has a queue. */
export type OpenCalls = Map<string, List<OpenCall>>;

export const NO_OPEN_CALLS: OpenCalls = Map();

export const continuesTurn = (message: MessageFacts, lastSpeaker: Role | undefined): boolean =>
  message.within === true || (message.joins === true && lastSpeaker === 'assistant');

/** A call stops being open when it is answered or a later turn begins. */
export function openCallsAfter(
  { openCalls: before, lastSpeaker }: { openCalls: OpenCalls; lastSpeaker: Role | undefined },
  message: MessageFacts,
  entry: EntryId,
): OpenCalls {
  const isTurn = message.role === 'user' || message.role === 'assistant';
  let open = isTurn && !continuesTurn(message, lastSpeaker) ? NO_OPEN_CALLS : before;
  for (const id of message.results ?? []) {
    const waiting = open.get(id)?.shift();
    open = waiting?.size ? open.set(id, waiting) : open.delete(id);
  }
  for (const [position, { id, name }] of (message.calls ?? []).entries()) {
    open = open.set(id, open.get(id, List<OpenCall>()).push({ id, name, entry, position }));
  }
  return open;
}

export function listOpenCalls(open: OpenCalls): Omit<OpenCall, 'position'>[] {
  return [...open.values()]
    .flatMap((calls) => [...calls])
    .sort((a, b) => Number(a.entry.slice(1)) - Number(b.entry.slice(1)) || a.position - b.position)
    .map(({ id, name, entry }) => ({ id, name, entry }));
}
