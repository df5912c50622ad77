import type { SentenceScore } from '../quotes/sentences.js';

export type Kind =
  | 'outcome'
  | 'lastCheck'
  /** The first request, which sets the task. */
  | 'task'
  | 'request'
  | 'finding'
  | 'deadEnd'
  | 'decision'
  | 'report'
  | 'action'
  | 'failure'
  /** An error of a call that later failed with another one. */
  | 'earlierError'
  | 'unanswered'
  | 'run'
  | 'lookup'
  | 'changedFile'
  | 'seenFile'
  | 'name'
  | 'question'
  | 'nextStep';

/** One item of a ledger, at its full length. */
export interface Fact {
  readonly kind: Kind;
  readonly text: string;
  /** The branch or branches that it happened on, where a summary has to tell them apart. */
  readonly on?: string;
  /** The entries that show it, such as `e12` or `e3, e5`. */
  readonly cites?: string;
  readonly times?: number;
  /** Follows the citation, as in "then worked [e15]". Of a file, it is "changed" or "deleted". */
  readonly note?: string;
  /** Goes on indented lines: an error, a result, an edit's new text, or the question that was answered. */
  readonly detail?: string;
  /** Facts of one kind get room by their worth, and then the latest first. */
  readonly worth?: number;
  /** It waits a round longer for room than the others of its kind. */
  readonly isMinor?: boolean;
  /** Of a name: the file that introduced it. */
  readonly file?: string;
  /** Of an outcome: scores its sentences in the light of the other branches' outcomes. */
  readonly scoreOf?: SentenceScore;
}

export interface Facts {
  readonly all: readonly Fact[];
  /** How many facts of each kind earlier summaries had no room for. */
  readonly leftOut: ReadonlyMap<Kind, number>;
}

/** The number in an entry's id, or in the first of several ids: 12 for `e12`. */
export const entryNumber = (id: string): number => parseInt(id.slice(1));
