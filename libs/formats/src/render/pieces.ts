// A conversation as every provider wants it: prompts, and replies that hold their calls' results.

import type { Source } from '../core/source.js';
import type { CallPart, Part, ResultPart } from '../core/view.js';

/** The `at` of a part that stands in for a stored one, and so has no block of its own. */
const REWRITTEN = -1;

/** The part at an index of a message's view. */
export interface Piece<Kind extends Part = Part> {
  readonly source: Source;
  readonly at: number;
  readonly part: Kind;
}

export interface Call extends Piece<CallPart> {
  /** The exact text, where the format has it as an object. */
  readonly input: string;
  /** The call's result. If the call ran on and got several, this is the first. */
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
  /** The results that follow it, in their order. A late one answers a call of an earlier reply. */
  readonly results: Map<Call, Piece<ResultPart>>;
}

export type Turn = Prompt | Reply;

export const UNFINISHED =
  'This call did not finish, and may never have been run or approved. It is not known whether it had any effect.';

export const isCall = (piece: Piece): piece is Call => piece.part.type === 'call';

export const rewritten = <Kind extends Part>(source: Source, part: Kind): Piece<Kind> => ({
  source,
  at: REWRITTEN,
  part,
});

/** The results after a reply, each with its call, and then its calls that have none. */
export const byResult = ({ calls, results }: Reply): [Call, Piece<ResultPart> | undefined][] => [
  ...results,
  ...calls.filter(({ result }) => !result).map((call): [Call, undefined] => [call, undefined]),
];
