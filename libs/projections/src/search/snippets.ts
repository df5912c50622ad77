// Checks that a text matches a query, and cuts out the part that shows it best.

import type { Phrase, Query } from './query.js';
import { wordsOf, type Word } from './words.js';

/** A snippet has matches from a stretch of at most `SPAN` characters, with about `MARGIN` on each side. */
const [SPAN, MARGIN] = [140, 60];
const LONGEST_MATCH = 400;
const WORDS_AT_ONCE = 64;

interface Range {
  readonly start: number;
  readonly end: number;
}

interface Match extends Range {
  readonly phrase: Phrase;
}

export interface Snippet {
  readonly snippet: string;
  readonly highlights: Range[];
}

/** Returns where the phrase starts, if it ends with the word at `last`. */
function startOf(
  { words: wanted, isOpen }: Phrase,
  words: Word[],
  last: number,
): number | undefined {
  const [word, ending = ''] = [words[last], wanted.at(-1)];
  if (!word) return undefined;
  const fits = (one: string): boolean => (isOpen ? one.startsWith(ending) : one === ending);
  if (!fits(word.folded) && !(wanted.length === 1 && word.parts.some(fits))) return undefined;
  const first = last - wanted.length + 1;
  for (let at = first; at < last; at++)
    if (words[at]?.folded !== wanted[at - first]) return undefined;
  return words[first]?.start;
}

const onOneLine = (text: string): string =>
  // eslint-disable-next-line no-control-regex -- Colour codes and control characters are what it removes.
  text.replace(/\x1b\[[\d;]*m/g, '').replace(/[\s\p{Cc}]+/gu, ' ');

/** Drops the half of a surrogate pair that a cut has left. */
const whole = (text: string): string => text.replace(/^\p{Cs}|\p{Cs}$/gu, '');

function cut(text: string, matches: readonly Match[]): Snippet {
  const sorted = matches.toSorted((a, b) => a.start - b.start);
  const first = sorted[0]?.start ?? 0;
  const from = Math.max(0, first - MARGIN);
  const before = onOneLine(whole(text.slice(from, first))).trimStart();
  let snippet = from > 0 ? `…${before.replace(/^\S{0,15} /, '')}` : before;
  const highlights: Range[] = [];
  let at = first;
  for (const { start, end } of sorted) {
    if (start < at) continue;
    snippet += onOneLine(text.slice(at, start));
    at = Math.min(end, start + LONGEST_MATCH);
    const shown = onOneLine(whole(text.slice(start, at)));
    highlights.push({ start: snippet.length, end: snippet.length + shown.length });
    snippet += shown;
  }
  const to = Math.max(at + MARGIN, first + SPAN);
  const after = onOneLine(whole(text.slice(at, to))).trimEnd();
  snippet += to < text.length ? `${after.replace(/ \S{0,15}$/, '')}…` : after;
  return { snippet: snippet.toWellFormed(), highlights };
}

/** Returns the first stretch that has the most of the query's phrases, or undefined if the text lacks one. It yields to pause. */
export function* snippetOf(text: string, query: Query): Generator<void, Snippet | undefined> {
  const missing = new Set(query);
  const overlap = Math.max(...query.map(({ words }) => words.length));
  let [words, recent, best, mostPhrases] = [[] as Word[], [] as Match[], [] as Match[], 0];
  for (const group of wordsOf(text, WORDS_AT_ONCE)) {
    words = words.slice(-overlap).concat(group);
    for (let at = words.length - group.length; at < words.length; at++) {
      const end = words[at]?.end ?? 0;
      if (mostPhrases === query.length && end > (best[0]?.start ?? 0) + SPAN)
        return cut(text, best);
      for (const phrase of query) {
        const start = startOf(phrase, words, at);
        if (start === undefined) continue;
        missing.delete(phrase);
        const isAtBest = recent === best && end - (best[0]?.start ?? 0) <= SPAN;
        recent = [...recent.filter((one) => end - one.start <= SPAN), { phrase, start, end }];
        const phrases = new Set(recent.map((one) => one.phrase)).size;
        if (phrases > mostPhrases || isAtBest) [best, mostPhrases] = [recent, phrases];
      }
    }
    yield;
  }
  return missing.size === 0 ? cut(text, best) : undefined;
}
