import { withoutData } from './readable-text.js';
import { wordsOf } from './words.js';

/** Words that must follow each other, with nothing but spaces and punctuation between them. It may be one word. */
export interface Phrase {
  readonly words: readonly string[];
  /** True if the last word need only be the start of a word. */
  readonly isOpen: boolean;
}

/** A text matches if it has every phrase. */
export type Query = readonly Phrase[];

/** A part in double quotes, or else a run without spaces, such as a word, a path or a dotted name. */
const PIECE = /["“”„][^"“”„]*["“”]\*?|[^\s"“”„]+/g;

/** Reads whatever a user has typed. There are no operators, so no text is an error. */
export function parseQuery(typed: string): Query {
  const phrases = new Map<string, Phrase>();
  for (const [piece] of withoutData(typed).matchAll(PIECE)) {
    const words = [...wordsOf(piece)].flat();
    const last = words.at(-1);
    if (!last) continue;
    const isOpen = /^["“”]?\*+["“”]?$/.test(piece.slice(last.end));
    const phrase = { words: words.map(({ folded }) => folded), isOpen };
    phrases.set(JSON.stringify(phrase), phrase);
  }
  return [...phrases.values()];
}
