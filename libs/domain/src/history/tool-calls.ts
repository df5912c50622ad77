import { SortedMap } from '../collections/sorted-map.js';
import { SHARED, type Shared } from '../common/shared.js';
import { entryNumber, type EntryId } from '../events/common.js';
import type { MessageFacts, Role, ToolCall } from '../events/message-facts.js';
import { CallQueue } from './call-queue.js';

export interface OpenCall extends ToolCall {
  readonly entry: EntryId;
  readonly position: number;
}

/** Open calls by id. Real agents reuse ids, even within one message, so each id has a queue in the order of the calls. */
type Queues = SortedMap<string, SortedMap<number, OpenCall>>;

/** The tool calls on a path that can still get a result. */
export class OpenCalls implements Shared {
  readonly [SHARED] = true;

  constructor(
    /** The unanswered calls of the last turn, which block the conversation. */
    readonly awaited: Queues = new SortedMap(),
    /** The calls that do not block the conversation, such as background commands, by id. */
    readonly pending = new SortedMap<string, OpenCall>(),
  ) {}

  /** Whether no unanswered tool call blocks the conversation. Background calls do not count. */
  isEmpty(): boolean {
    return this.awaited.isEmpty();
  }

  /** Whether an unanswered tool call with this id blocks the conversation. */
  has(id: string): boolean {
    return this.awaited.has(id);
  }
}

export const NO_OPEN_CALLS = new OpenCalls();

export const continuesTurn = (message: MessageFacts, lastSpeaker: Role | undefined): boolean =>
  message.within === true || (message.joins === true && lastSpeaker === 'assistant');

const oldestFirst = (awaited: Queues): OpenCall[] =>
  [...awaited.values()]
    .flatMap((calls) => [...calls.values()])
    .sort((a, b) => entryNumber(a.entry) - entryNumber(b.entry) || a.position - b.position);

function withoutFirst(awaited: Queues, id: string): Queues {
  const queue = awaited.get(id);
  const [first] = queue?.pairs() ?? [];
  return first && queue && queue.size > 1
    ? awaited.set(id, queue.delete(first.key))
    : awaited.delete(id);
}

function withLast(awaited: Queues, call: OpenCall): Queues {
  const queue = awaited.get(call.id) ?? new SortedMap<number, OpenCall>();
  const last = queue.floor(Infinity)?.key ?? 0;
  return awaited.set(call.id, queue.set(last + 1, call));
}

/** The blocking tool calls that a message has results for. Results with call ids are matched before results without. */
export function callsAnswered(open: OpenCalls, message: MessageFacts): OpenCall[] {
  const answered: OpenCall[] = [];
  let { awaited } = open;
  for (const id of message.results ?? []) {
    const [call] = awaited.get(id)?.values() ?? [];
    if (call) answered.push(call);
    awaited = withoutFirst(awaited, id);
  }
  if (!message.resultsByTool) return answered;
  const queue = new CallQueue<OpenCall>();
  for (const call of oldestFirst(awaited)) queue.add(call, call);
  return answered.concat(message.resultsByTool.flatMap((name) => queue.takeByTool(name) ?? []));
}

/** The background tool calls, which do not block the conversation, that a message has results for. */
export const callsAnsweredLate = (open: OpenCalls, { results = [] }: MessageFacts): OpenCall[] =>
  results.flatMap((id) => (open.has(id) ? [] : (open.pending.get(id) ?? [])));

/** The open tool calls after a message. A new turn closes the blocking calls, but background calls stay open until answered. */
export function openCallsAfter(
  { openCalls: before, lastSpeaker }: { openCalls: OpenCalls; lastSpeaker: Role | undefined },
  message: MessageFacts,
  entry: EntryId,
): OpenCalls {
  const was = { awaited: before.awaited, pending: before.pending };
  let { awaited, pending } = was;
  const staysPending = new Set(message.pending);
  const answered = callsAnswered(before, message);
  for (const { id } of answered) awaited = withoutFirst(awaited, id);
  for (const call of answered.concat(callsAnsweredLate(before, message)))
    pending = staysPending.has(call.id) ? pending.set(call.id, call) : pending.delete(call.id);

  const isTurn = message.role === 'user' || message.role === 'assistant';
  if (isTurn && !continuesTurn(message, lastSpeaker)) awaited = NO_OPEN_CALLS.awaited;
  for (const [position, { id, name }] of (message.calls ?? []).entries()) {
    const call = { id, name, entry, position };
    if (staysPending.has(id)) pending = pending.set(id, call);
    else awaited = withLast(awaited, call);
  }

  // Unchanged values are reused to save memory, and so that `isCutValidAt` can compare them by identity.
  if (awaited.isEmpty() && pending.isEmpty()) return NO_OPEN_CALLS;
  const isSame = awaited === was.awaited && pending === was.pending;
  return isSame ? before : new OpenCalls(awaited, pending);
}

export const listOpenCalls = ({ awaited }: OpenCalls): Omit<OpenCall, 'position'>[] =>
  oldestFirst(awaited).map(({ id, name, entry }) => ({ id, name, entry }));
