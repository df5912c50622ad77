import { withoutBase64 } from './readable-text.js';
import { wordsOf } from './words.js';

/** Words that must follow each other, with nothing but spaces and punctuation between them. It may be one word. */
export interface Phrase {
  readonly words: readonly string[];
  /** True if the last word need only be the start of a word. */
  readonly isPrefix: boolean;
}

/** A text matches if it has every phrase. */
export type Query = readonly Phrase[];

/** A part in double quotes, or else a run without spaces, such as a word, a path or a dotted name. */
const PIECE = /["“”„][^"“”„]*["“”]\*?|[^\s"“”„]+/g;

/** Each word of a text may be compared with each word of the query, so later words of a query are ignored. */
const MOST_WORDS = 100;

/** Reads whatever a user has typed. There are no operators, so no text is an error. */
export function parseQuery(typed: string): Query {
  const phrases = new Map<string, Phrase>();
  let room = MOST_WORDS;
  for (const [piece] of withoutBase64(typed).matchAll(PIECE)) {
    const [words = []] = wordsOf(piece, room);
    const last = words.at(-1);
    if (!last) continue;
    const isPrefix = /^["“”]?\*/.test(piece.slice(last.end));
    const phrase = { words: words.map(({ folded }) => folded), isPrefix };
    const key = JSON.stringify(phrase);
    if (!phrases.has(key)) room -= words.length;
    phrases.set(key, phrase);
    if (room === 0) break;
  }
  return [...phrases.values()];
}
