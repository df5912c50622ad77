// Puts messages of any format in the order that every provider wants: each reply, then its results.

import type { Source } from '../core/source.js';
import type { CallPart, MessageView, Part, ResultPart } from '../core/view.js';
import type { Repairs } from './repairs.js';

/** The part at an index of a message's view. */
export interface Piece<Kind extends Part = Part> {
  readonly source: Source;
  readonly at: number;
  readonly part: Kind;
}

export interface Call extends Piece<CallPart> {
  /** The exact text, where the format has it as an object. */
  readonly input: string;
  result?: Piece<ResultPart>;
}

export interface Prompt {
  readonly role: 'system' | 'user';
  readonly source: Source;
  readonly pieces: readonly Piece[];
}

export interface Reply {
  readonly role: 'assistant';
  readonly sources: Source[];
  readonly pieces: (Piece | Call)[];
  readonly calls: Call[];
  /** Those with a result, in the order of their results. */
  readonly answered: Call[];
}

export type Turn = Prompt | Reply;

export const UNFINISHED =
  'This call did not finish, and may never have been run or approved. It is not known whether it had any effect.';

export const isCall = (piece: Piece): piece is Call => piece.part.type === 'call';
const isResult = (piece: Piece): piece is Piece<ResultPart> => piece.part.type === 'result';

const joinsReplies = ({ codec }: Source): boolean => codec.joinsReplies === true;

/** An aborted reply with calls is judged later, by whether they ran. */
const isBrokenOff = ({ view }: Source): boolean =>
  view.aborted === true && !view.parts.some(({ type }) => type === 'call');

const piecesOf = (source: Source): Piece[] =>
  source.view.parts.map((part, at) => ({ source, at, part }));

/** The last reply, and its calls that wait for a result, by id. */
class OpenReply {
  readonly reply: Reply = { role: 'assistant', sources: [], pieces: [], calls: [], answered: [] };
  private readonly waiting = new Map<string, { calls: Call[]; next: number }>();

  add(source: Source, inputs: ReadonlyMap<Part, string>): void {
    const pieces = piecesOf(source);
    this.reply.sources.push(source);
    for (const piece of pieces) {
      if (piece.part.type !== 'call') {
        this.reply.pieces.push(piece);
        continue;
      }
      const call: Call = {
        ...piece,
        part: piece.part,
        input: inputs.get(piece.part) ?? piece.part.input,
      };
      const queue = this.waiting.get(call.part.id) ?? { calls: [], next: 0 };
      this.waiting.set(call.part.id, queue);
      queue.calls.push(call);
      this.reply.calls.push(call);
      this.reply.pieces.push(call);
    }
  }

  /**
   * A writer that stopped with calls open, and was then shown them closed, has begun another reply. If
   * one of them is still answered, the writer had only gone on.
   */
  isAbandonedBy({ view }: Source, coming: ReadonlySet<string>): boolean {
    const { sources, calls } = this.reply;
    const addsCall = view.parts[0]?.type === 'call' && !sources.at(-1)?.view.aborted;
    return calls.length > 0 && !addsCall && !calls.some(({ part }) => coming.has(part.id));
  }

  answer(id: string, result: Piece<ResultPart>): boolean {
    const queue = this.waiting.get(id);
    const call = queue?.calls[queue.next];
    if (!queue || !call) return false;
    queue.next++;
    call.result = result;
    this.reply.answered.push(call);
    return true;
  }
}

/** For each message of a reply, the ids that the results straight after that reply answer. */
function comingResults(sources: readonly Source[]): Map<Source, ReadonlySet<string>> {
  const coming = new Map<Source, ReadonlySet<string>>();
  let ids = new Set<string>();
  let isReply = false;
  for (const source of sources.toReversed()) {
    const { role, parts } = source.view;
    if (role === 'system' || isBrokenOff(source)) continue;
    if (role === 'assistant') coming.set(source, ids);
    else if (isReply) ids = new Set();
    isReply = role === 'assistant';
    if (isReply && !joinsReplies(source)) ids = new Set();
    for (const part of parts) if (part.type === 'result') for (const id of part.ids) ids.add(id);
  }
  return coming;
}

const stepsOf = (source: Source): Source[] =>
  source.view.steps?.map((view) => ({ ...source, view })) ?? [source];

/** The exact text of each call's input. A codec lists them for a whole message, across its steps. */
function exactInputsIn(messages: readonly Source[]): Map<Part, string> {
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
  }
  return inputs;
}

export function turnsOf(messages: readonly Source[], repairs: Repairs): Turn[] {
  const sources = messages.flatMap(stepsOf);
  const inputs = exactInputsIn(messages);
  const turns: Turn[] = [];
  const coming = comingResults(sources);
  let open: OpenReply | undefined;
  let isReplying = false;
  const early = new Map<string, Piece<ResultPart>>();

  for (const source of sources) {
    const { role } = source.view;
    if (isBrokenOff(source)) {
      repairs.add('dropped_aborted', source);
    } else if (role === 'assistant') {
      const continues =
        (isReplying &&
          joinsReplies(source) &&
          !open?.isAbandonedBy(source, coming.get(source) ?? new Set())) ||
        (source.reply !== undefined && source.reply === open?.reply.sources.at(-1)?.reply);
      if (!open || !continues) turns.push((open = new OpenReply()).reply);
      open.add(source, inputs);
      isReplying = true;
      for (const part of source.view.parts) {
        const result = part.type === 'call' && early.get(part.id);
        if (!result || !open.answer(part.id, result)) continue;
        early.delete(part.id);
        repairs.add('moved_result', result.source);
        isReplying = false;
      }
    } else {
      isReplying &&= role === 'system' && open?.reply.calls.length !== 0;
      const pieces = piecesOf(source);
      const others = pieces.filter((piece) => !isResult(piece));
      for (const result of pieces.filter(isResult)) {
        const answers = result.part.ids.filter((id) => open?.answer(id, result));
        const isLate = turns.at(-1) !== open?.reply || result.at > (others[0]?.at ?? Infinity);
        if (answers.length > 0 && isLate) repairs.add('moved_result', source);
        if (answers.length > 0) continue;
        if (source.isEarly) early.set(result.part.ids[0] ?? '', result);
        else repairs.add('dropped_result', source);
      }
      if (role !== 'tool' && (others.length > 0 || pieces.length === 0))
        turns.push({ role, source, pieces: others });
    }
  }
  for (const { source } of early.values()) repairs.add('dropped_result', source);
  return turns.filter((turn) => turn.role !== 'assistant' || settle(turn, repairs));
}

/** False for a reply that is left out. One whose tools have run stays, even if it was interrupted. */
function settle({ sources, calls, answered }: Reply, repairs: Repairs): boolean {
  if (answered.length === 0 && sources.every(({ view }) => view.aborted)) {
    for (const source of sources) repairs.add('dropped_aborted', source);
    return false;
  }
  for (const { result, source } of calls) if (!result) repairs.add('closed_call', source);
  return true;
}

/** A reply's calls in the order of their results, those without one last. */
export const byResult = ({ calls, answered }: Reply): Call[] =>
  answered.concat(calls.filter(({ result }) => !result));
