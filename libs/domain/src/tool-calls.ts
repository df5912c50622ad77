import { List, Map } from 'immutable';
import type { EntryId, MessageFacts, ToolCall } from './events.js';

export interface OpenCall extends ToolCall {
  readonly entry: EntryId;
  readonly position: number;
}

/** By id. Real runs repeat ids, even within one message, so each id has a queue. */
export type OpenCalls = Map<string, List<OpenCall>>;

export const NO_OPEN_CALLS: OpenCalls = Map();

/** A call stops being open when it is answered or a later turn begins. */
export function openCallsAfter(
  before: OpenCalls,
  message: MessageFacts,
  entry: EntryId,
): OpenCalls {
  let open = message.role === 'user' || message.role === 'assistant' ? NO_OPEN_CALLS : before;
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
    .sort((a, b) => a.position - b.position)
    .map(({ id, name, entry }) => ({ id, name, entry }));
}
