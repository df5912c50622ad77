// Arranges messages of any format in the order that all providers require: each reply, then its tool results.

import type { Steps } from '#domain';
import type { Source } from '../core/source.js';
import { resultIdsIn, type CallPart, type Part, type ResultPart } from '../core/view.js';
import { resultsIn, WaitingCalls } from '../shared/pairing.js';
import { asLastResult, contentOfResult, lateResultAsText, piecesOf } from './as-text.js';
import { isCall, rewritten, type Call, type Piece, type Reply, type Turn } from './pieces.js';
import type { Repairs } from './repairs.js';
import { isBlank } from './request.js';

type Result = Piece<ResultPart>;

const isResult = (piece: Piece): piece is Result => piece.part.type === 'result';

const joinsReplies = ({ codec }: Source): boolean => codec.joinsReplies === true;

/** Whether the message is an interrupted or failed reply without tool calls. Such a reply is never sent to a provider. */
const isAbortedWithoutCalls = ({ view }: Source): boolean =>
  view.aborted === true && !view.parts.some(({ type }) => type === 'call');

/** Whether the part is a call or non-blank text. A reply that has such a part is sent to every provider. */
const isContent = (part: Part): boolean =>
  part.type === 'call' || (part.type === 'text' && !isBlank(part.text));

/** The most recent reply, with its calls that are still waiting for a result. */
class OpenReply {
  readonly reply: Reply = {
    role: 'assistant',
    sources: [],
    pieces: [],
    calls: [],
    results: new Map(),
  };
  readonly waiting = new WaitingCalls<Call>();

  add(source: Source, inputs: ReadonlyMap<Part, string>): void {
    this.reply.sources.push(source);
    for (const piece of piecesOf(source)) {
      const { part } = piece;
      if (part.type !== 'call') {
        this.reply.pieces.push(piece);
        continue;
      }
      const call: Call = { ...piece, part, input: inputs.get(part) ?? part.input };
      this.waiting.add(part, call);
      this.reply.calls.push(call);
      this.reply.pieces.push(call);
    }
  }

  /**
   * Whether an assistant message starts a new reply while the current reply has unanswered calls, as after an interruption. It
   * continues the current reply if one of those calls is in `upcoming`, the ids of the calls that are answered next.
   */
  isEndedBy({ view }: Source, upcoming: ReadonlySet<string>): boolean {
    const { sources, calls } = this.reply;
    const addsCall = view.parts[0]?.type === 'call' && !sources.at(-1)?.view.aborted;
    return calls.length > 0 && !addsCall && !calls.some(({ part }) => upcoming.has(part.id));
  }
}

/** Maps each assistant message to the ids of the calls that are answered directly after its reply. */
function* upcomingResultIds(sources: readonly Source[]): Steps<Map<Source, ReadonlySet<string>>> {
  const upcoming = new Map<Source, ReadonlySet<string>>();
  let ids = new Set<string>();
  let isReply = false;
  for (const source of sources.toReversed()) {
    const { role, parts } = source.view;
    if (role === 'system' || isAbortedWithoutCalls(source)) continue;
    if (role === 'assistant') upcoming.set(source, ids);
    else if (isReply) ids = new Set();
    isReply = role === 'assistant';
    if (isReply && !joinsReplies(source)) ids = new Set();
    for (const id of resultIdsIn(parts)) ids.add(id);
    yield;
  }
  return upcoming;
}

const stepsOf = (source: Source): Source[] =>
  source.view.steps?.map((view) => ({ ...source, view })) ?? [source];

/** Maps each tool call to the original JSON text of its input. */
function* exactInputsIn(messages: readonly Source[]): Steps<Map<Part, string>> {
  const inputs = new Map<Part, string>();
  for (const { view, codec, text } of messages) {
    const calls = (view.steps ?? [view])
      .flatMap(({ parts }) => parts)
      .filter(({ type }) => type === 'call');
    const exact = calls.length > 0 ? codec.exactInputs?.(text) : undefined;
    for (const [at, call] of calls.entries()) {
      const input = exact?.[at];
      if (input !== undefined) inputs.set(call, input);
    }
    yield;
  }
  return inputs;
}

class TurnBuilder {
  readonly turns: Turn[] = [];
  private open: OpenReply | undefined;
  /** The last reply that will not be dropped. A result that arrives after its call's turn is placed after this reply. */
  private lastSent: Reply | undefined;
  private isReplying = false;
  /** Tool results that appear in the transcript before their calls, by call id. */
  private readonly early = new Map<string, Result>();
  /** Calls whose latest result says that they are still running, by call id. */
  private readonly running = new Map<string, Call>();

  constructor(
    private readonly inputs: ReadonlyMap<Part, string>,
    private readonly allowsManyResults: (call: CallPart) => boolean,
    private readonly repairs: Repairs,
  ) {}

  addReply(source: Source, upcoming: ReadonlySet<string>): void {
    let { open } = this;
    const continues =
      (this.isReplying && joinsReplies(source) && !open?.isEndedBy(source, upcoming)) ||
      (source.reply !== undefined && source.reply === open?.reply.sources.at(-1)?.reply);
    if (!open || !continues) this.turns.push((open = new OpenReply()).reply);
    open.add(source, this.inputs);
    this.open = open;
    this.isReplying = true;
    if (source.view.parts.some(isContent)) this.lastSent = open.reply;
    for (const part of source.view.parts) {
      if (part.type !== 'call') continue;
      this.running.delete(part.id);
      const result = this.early.get(part.id);
      if (!result || !this.answer(result)) continue;
      this.early.delete(part.id);
      this.repairs.add('moved_result', result.source);
      this.isReplying = false;
    }
  }

  addOther(source: Source, role: 'system' | 'user' | 'tool'): void {
    this.isReplying &&= role === 'system' && this.open?.reply.calls.length !== 0;
    const pieces = piecesOf(source);
    const results = new Map(pieces.filter(isResult).map((piece) => [piece.part, piece]));
    const firstOther = pieces.find((piece) => !isResult(piece))?.at ?? Infinity;
    const replacements = new Map<Piece, readonly Piece[]>();
    for (const part of resultsIn(source.view.parts)) {
      const result = results.get(part);
      if (result) replacements.set(result, this.place(result, result.at > firstOther));
    }
    // Drop the unknown parts of a tool message, such as a user's approval of a call, which are not meant for the model.
    const rest = pieces.flatMap(
      (piece) =>
        replacements.get(piece) ?? (role === 'tool' && piece.part.type === 'other' ? [] : piece),
    );
    if (rest.length > 0 || (pieces.length === 0 && role !== 'tool'))
      this.turns.push({ role: role === 'system' ? role : 'user', source, pieces: rest });
  }

  finish(): Turn[] {
    for (const { source } of this.early.values()) this.repairs.add('dropped_result', source);
    return this.turns.filter(
      (turn) => turn.role !== 'assistant' || finishReply(turn, this.repairs),
    );
  }

  /** Attaches a result to its reply. If it cannot be sent as a result, returns the pieces to send instead. */
  private place(result: Result, followsText: boolean): readonly Piece[] {
    const { source, part } = result;
    const [id = ''] = part.ids;
    const call = this.running.get(id);
    const tool = call?.part.name ?? source.lateResults?.get(id);
    const noteMove = (reply: Reply | undefined): void => {
      if (followsText || this.turns.at(-1) !== reply) this.repairs.add('moved_result', source);
    };
    if (this.answer(result)) {
      noteMove(this.open?.reply);
    } else if (part.tool !== undefined) {
      return contentOfResult(result);
    } else if (tool !== undefined) {
      if (!part.isRunning) this.running.delete(id);
      const reply = call && this.allowsManyResults(call.part) ? this.lastSent : undefined;
      if (!call || !reply) {
        this.repairs.add('changed_result', source);
        return lateResultAsText(result, tool);
      }
      // A turn may have only one result per call, so a newer result replaces an older one.
      const older = reply.results.get(call);
      if (older) this.repairs.add('dropped_result', older.source);
      reply.results.set(call, result);
      noteMove(reply);
    } else if (source.isEarly) {
      this.early.set(id, result);
    } else {
      this.repairs.add('dropped_result', source);
    }
    return [];
  }

  private answer(result: Result): boolean {
    const calls = this.open?.waiting.answer(result.part) ?? [];
    for (const call of calls) {
      call.result = result;
      if (result.part.isRunning) this.running.set(call.part.id, call);
      if (result.part.isRunning && !this.allowsManyResults(call.part)) {
        this.repairs.add('changed_result', result.source);
        call.result = asLastResult(result);
      }
      this.open?.reply.results.set(call, call.result);
    }
    return calls.length > 0;
  }
}

/** Groups messages into turns. `allowsManyResults` says if the provider accepts several results for a call. */
export function* turnsOf(
  messages: readonly Source[],
  repairs: Repairs,
  allowsManyResults: (call: CallPart) => boolean = () => false,
): Steps<Turn[]> {
  const sources = messages.flatMap(stepsOf);
  const upcoming = yield* upcomingResultIds(sources);
  const builder = new TurnBuilder(yield* exactInputsIn(messages), allowsManyResults, repairs);
  for (const source of sources) {
    const { role } = source.view;
    if (isAbortedWithoutCalls(source)) repairs.add('dropped_aborted', source);
    else if (role === 'assistant') builder.addReply(source, upcoming.get(source) ?? new Set());
    else builder.addOther(source, role);
    yield;
  }
  return builder.finish();
}

/** Turns an unanswered call that only addresses the user, such as a final answer, into plain text. */
function asTextIfUnanswered(piece: Piece, repairs: Repairs): Piece {
  if (!isCall(piece) || piece.result || !piece.part.needsNoResult) return piece;
  repairs.add('changed_call', piece.source);
  return rewritten(piece.source, { type: 'text', text: piece.part.said ?? piece.input });
}

/** Records the fixes that a reply needs. Returns false if the reply must be dropped: it was aborted, and no tool ran. */
function finishReply(reply: Reply, repairs: Repairs): boolean {
  const { sources, results } = reply;
  if (results.size === 0 && sources.every(({ view }) => view.aborted)) {
    for (const source of sources) repairs.add('dropped_aborted', source);
    return false;
  }
  reply.pieces = reply.pieces.map((piece) => asTextIfUnanswered(piece, repairs));
  reply.calls = reply.pieces.filter(isCall);
  for (const { result, source } of reply.calls) if (!result) repairs.add('closed_call', source);
  return true;
}
