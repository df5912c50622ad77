// Types for a conversation arranged as providers need it: prompts, and replies grouped with their tool results.

import type { Source } from '../core/source.js';
import type { CallPart, Part, ResultPart } from '../core/view.js';

/** The index given to a message part that was rewritten, and so matches no block of the stored message. */
const REWRITTEN = -1;

/** One part of a stored message. `at` is its index among the parts of the message's view. */
export interface Piece<Kind extends Part = Part> {
  readonly source: Source;
  readonly at: number;
  readonly part: Kind;
}

export interface Call extends Piece<CallPart> {
  /** The call's input, as its original JSON text if the format stores it as an object. */
  readonly input: string;
  /** The call's result. If a long-running call has several, this is the first. */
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
  pieces: (Piece | Call)[];
  calls: Call[];
  /** The results that follow this reply, in order. A late result may belong to a call of an earlier reply. */
  readonly results: Map<Call, Piece<ResultPart>>;
}

export type Turn = Prompt | Reply;

export const UNFINISHED_CALL =
  'This call did not finish, and may never have been run or approved. It is not known whether it had any effect.';

export const isCall = (piece: Piece): piece is Call => piece.part.type === 'call';

export const rewritten = <Kind extends Part>(source: Source, part: Kind): Piece<Kind> => ({
  source,
  at: REWRITTEN,
  part,
});

/** Pairs a reply's results with their calls, in result order, and then lists the calls without a result. */
export const callsWithResults = ({
  calls,
  results,
}: Reply): [Call, Piece<ResultPart> | undefined][] => [
  ...results,
  ...calls.filter(({ result }) => !result).map((call): [Call, undefined] => [call, undefined]),
];
