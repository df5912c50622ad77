// The terms that FTS5 stores for a text, and the expressions that find them.
//
// FTS5's own ranking, bm25, counts words over the whole index. That would tell a token about sessions that it may not
// read, and take a pass over every match of a common word. Here a term is a word behind a digit, its tier, which says
// how much of that one text the word makes up. A query asks for one tier after another, and stops when its page is full.
//
// FTS5 stores no positions either, since they would double the index. A phrase is checked by reading the texts that have
// its words. Short words are in most texts, so two of them side by side also get a term, which is a short hash.
//
// A term's first character says what it is:
//   0 to 6  a word in that tier: `4retry` is "retry" in a short text, and `1retry` in a text that hardly mentions it
//   p       the hash of a pair of short words: `p2741`
//   k       the hash of the session's key, or of a start of it
//   r       the role: `ruser`
//   f       by itself, the result of a tool call that failed

import type { KeyRange } from '#access';
import type { Role } from '#domain';
import type { Phrase, Query } from './query.js';
import { wordsOf } from './words.js';

/** The tier of the words of long texts. Such a text is stored as several passages, so that no one write is large. */
export const LONG_TIER = 0;
const TOP_TIER = 6;
export const TIERS = Array.from({ length: TOP_TIER + 1 }, (_, at) => TOP_TIER - at);

const LONG_TEXT = 200_000;
const USUAL_WORDS = 100;
const LONGEST_TERM = 64;
const SHORT_WORD = 4;
const PAIR_BITS = 12;
const KEY_PREFIXES = 3;
/** A longer query is looked up by this many of its words and pairs. The others are checked in the texts. */
const [MOST_WORDS, MOST_PAIRS] = [6, 16];

/** FNV-1a. */
function hashOf(text: string): number {
  let hash = 0x811c9dc5;
  for (let at = 0; at < text.length; at++) hash = Math.imul(hash ^ text.charCodeAt(at), 0x01000193);
  return hash >>> 0;
}

/** Returns the term for two words that follow each other, if both are short. */
function pairTerm(first: string | undefined, second: string): string | undefined {
  if (first === undefined || Math.max(first.length, second.length) > SHORT_WORD) return undefined;
  const hash = Math.imul(Math.imul(hashOf(first), 31) ^ hashOf(second), 0x9e3779b1);
  return `p${hash >>> (32 - PAIR_BITS)}`;
}

const wordTerm = (tier: number, word: string): string =>
  `${tier}${word.length > LONGEST_TERM ? word.slice(0, LONGEST_TERM).toWellFormed() : word}`;

/** Each tier up doubles a word's count, after BM25's correction for the text's length. */
function tierOf(count: number, length: number): number {
  const weight = count / (0.25 + (0.75 * length) / USUAL_WORDS);
  return Math.min(Math.max(Math.floor(Math.log2(weight)) + 3, LONG_TIER + 1), TOP_TIER);
}

/** Yields the terms of each passage of a text. There is always at least one passage. */
export function* passagesOf(text: string): Generator<string, void> {
  if (text.length > LONG_TEXT) {
    for (const words of wordsOf(text)) {
      const distinct = new Set(words.flatMap(({ folded, parts }) => [folded, ...parts]));
      yield Array.from(distinct, (word) => wordTerm(LONG_TIER, word)).join(' ');
    }
    return;
  }
  const counts = new Map<string, number>();
  const count = (word: string): unknown => counts.set(word, (counts.get(word) ?? 0) + 1);
  let [terms, length] = ['', 0];
  let previous: string | undefined;
  for (const words of wordsOf(text)) {
    length += words.length;
    for (const { folded, parts } of words) {
      count(folded);
      for (const part of parts) count(part);
      const pair = pairTerm(previous, folded);
      if (pair) terms += ` ${pair}`;
      previous = folded;
    }
  }
  for (const [word, times] of counts) terms += ` ${wordTerm(tierOf(times, length), word)}`;
  yield terms;
}

const keyTerm = (start: string): string => `k${hashOf(start).toString(36)}`;

/** Lists the starts of a key that end in punctuation, such as `acme:`. Those are the usual ranges of tokens. */
const prefixesOf = (key: string): string[] =>
  [...key.matchAll(/[^\p{L}\p{N}]/gu)]
    .slice(0, KEY_PREFIXES)
    .map(({ index }) => key.slice(0, index + 1));

/** Returns the terms by which queries select a text's session, its role and its outcome. */
export const filterTerms = (key: string, role: Role | null, failed: boolean): string =>
  [...[key, ...prefixesOf(key)].map(keyTerm), role && `r${role}`, failed ? 'f' : null].join(' ');

export interface TermFilter {
  readonly keys: KeyRange;
  readonly roles?: readonly Role[];
  readonly failed?: boolean;
}

const anyOf = (terms: readonly string[]): string => `(${terms.join(' OR ')})`;
const allOf = (terms: readonly string[]): string => `(${terms.join(' AND ')})`;

function pairsIn({ words, isPrefix }: Phrase): string[] {
  const whole = isPrefix ? words.slice(0, -1) : words;
  return whole.flatMap((word, at) => pairTerm(whole[at - 1], word) ?? []);
}

/** The FTS5 expressions for the texts that may match a query. Words hold no quotes, so none needs an escape. */
export class Expressions {
  /** Matches the texts of every tier. It costs less than asking for each, so it is used to skip shards. */
  readonly any: string;
  /** Each of these matches the passages of long texts that have one word of the query. */
  readonly inPassages: readonly string[];
  private readonly words: readonly { word: string; isPrefix: boolean }[];
  private readonly pairs: readonly string[];
  private readonly filters: readonly string[];

  constructor(query: Query, { keys, roles, failed }: TermFilter) {
    this.words = query
      .flatMap(({ words, isPrefix }) =>
        words.map((word, at) => ({ word, isPrefix: isPrefix && at === words.length - 1 })),
      )
      .sort((a, b) => b.word.length - a.word.length)
      .slice(0, MOST_WORDS);
    this.pairs = [...new Set(query.flatMap(pairsIn))].slice(0, MOST_PAIRS);
    const start = keys.isExact ? keys.start : prefixesOf(keys.start).at(-1);
    this.filters = [
      ...(start === undefined ? [] : [keyTerm(start)]),
      ...(roles?.length ? [anyOf(roles.map((role) => `r${role}`))] : []),
      ...(failed ? ['f'] : []),
    ];
    this.inPassages = this.wordsIn([LONG_TIER]);
    this.any = anyOf([this.atLeast(LONG_TIER + 1), this.inTier(LONG_TIER)]);
  }

  /** A text is in the tier of the query's word that has the least weight in it. */
  inTier(tier: number): string {
    // The words of a query may be in different passages of a long text, so this asks only for the longest word.
    if (tier === LONG_TIER) return allOf([...this.inPassages.slice(0, 1), ...this.filters]);
    if (tier === TOP_TIER || (this.words.length === 1 && !this.words[0]?.isPrefix))
      return allOf([...this.wordsIn([tier]), ...this.pairs, ...this.filters]);
    return `${this.atLeast(tier)} NOT ${allOf(this.wordsIn(TIERS.filter((one) => one > tier)))}`;
  }

  private atLeast(tier: number): string {
    const words = this.wordsIn(TIERS.filter((one) => one >= tier));
    return allOf([...words, ...this.pairs, ...this.filters]);
  }

  private wordsIn(tiers: readonly number[]): string[] {
    return this.words.map(({ word, isPrefix }) =>
      anyOf(tiers.map((tier) => `"${wordTerm(tier, word)}"${isPrefix ? '*' : ''}`)),
    );
  }
}
