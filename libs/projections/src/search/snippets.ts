// Checks that a text matches a query, and cuts out the part that shows it best.

import type { Phrase, Query } from './query.js';
import { TERMINAL_CODE, wordsOf, type Word } from './words.js';

/** A snippet has matches from a stretch of at most `SPAN` characters, with about `MARGIN` on each side. */
const [SPAN, MARGIN] = [140, 60];
const LONGEST_MATCH = 400;
const WORDS_AT_ONCE = 64;

interface Range {
  readonly start: number;
  readonly end: number;
}

export interface Snippet {
  readonly snippet: string;
  readonly highlights: Range[];
}

/**
 * Returns where the phrase starts, if it ends with the word at `last`. A phrase may start or end within a camelCase word,
 * as `Service.get` does in `userService.getUser`.
 */
function startOf(
  { words: wanted, isPrefix }: Phrase,
  words: Word[],
  last: number,
): number | undefined {
  const [word, ending = ''] = [words[last], wanted.at(-1)];
  if (!word) return undefined;
  const fits = (one: string): boolean => (isPrefix ? one.startsWith(ending) : one === ending);
  if (!fits(word.folded) && !word.parts.some(fits)) return undefined;
  if (wanted.length === 1) return word.start;
  const first = last - wanted.length + 1;
  const [firstWord, opening = ''] = [words[first], wanted[0]];
  if (!word.folded.startsWith(ending) || !firstWord?.folded.endsWith(opening)) return undefined;
  if (firstWord.folded !== opening && !firstWord.parts.includes(opening)) return undefined;
  for (let at = first + 1; at < last; at++)
    if (words[at]?.folded !== wanted[at - first]) return undefined;
  return firstWord.start;
}

const TERMINAL_CODES = new RegExp(TERMINAL_CODE, 'gv');
const LONGEST_CODE = 1024;

/** Moves an offset that is inside a terminal code to the code's end, since half a code would be shown as text. */
function pastCode(text: string, offset: number): number {
  const from = Math.max(0, offset - LONGEST_CODE);
  for (const { 0: code, index } of text.slice(from, offset + LONGEST_CODE).matchAll(TERMINAL_CODES))
    if (from + index < offset) offset = Math.max(offset, from + index + code.length);
  return offset;
}

const onOneLine = (text: string): string =>
  text.replace(TERMINAL_CODES, '').replace(/[\s\p{Cc}]+/gu, ' ');

/** Slices a text, and drops the half of a surrogate pair that is left at either end. */
const sliceOf = (text: string, start: number, end: number): string =>
  text.slice(start, end).replace(/^\p{Cs}|\p{Cs}$/gu, '');

function cut(text: string, matches: readonly Range[]): Snippet {
  const sorted = matches.toSorted((a, b) => a.start - b.start);
  const first = sorted[0]?.start ?? 0;
  const from = pastCode(text, Math.max(0, first - MARGIN));
  const before = onOneLine(sliceOf(text, from, first)).trimStart();
  let snippet = from > 0 ? `…${before.replace(/^\S{0,15} /, '')}` : before;
  const highlights: Range[] = [];
  let at = first;
  for (const { start, end } of sorted) {
    if (start < at) continue;
    snippet += onOneLine(text.slice(at, start));
    at = Math.min(end, start + LONGEST_MATCH);
    const shown = onOneLine(sliceOf(text, start, at));
    highlights.push({ start: snippet.length, end: snippet.length + shown.length });
    snippet += shown;
  }
  const to = pastCode(text, Math.max(at + MARGIN, first + SPAN));
  const after = onOneLine(sliceOf(text, at, to)).trimEnd();
  snippet += to < text.length ? `${after.replace(/ \S{0,15}$/, '')}…` : after;
  return { snippet: snippet.toWellFormed(), highlights };
}

/** Returns the first stretch that has the most of the query's phrases, or undefined if the text lacks one. It yields to pause. */
export function* snippetOf(text: string, query: Query): Generator<void, Snippet | undefined> {
  const overlap = Math.max(...query.map(({ words }) => words.length));
  const lastMatches = new Map<Phrase, Range>();
  let [words, recent] = [[] as Word[], [] as Range[]];
  let best = { matches: [] as Range[], phrases: 0, end: 0 };
  for (const group of wordsOf(text, WORDS_AT_ONCE)) {
    words = words.slice(-overlap).concat(group);
    recent = recent.filter(({ start }) => (group[0]?.end ?? 0) - start <= SPAN);
    for (let at = words.length - group.length; at < words.length; at++) {
      const end = words[at]?.end ?? 0;
      if (best.phrases === query.length && end > best.end) return cut(text, best.matches);
      const known = recent.length;
      for (const phrase of query) {
        const start = startOf(phrase, words, at);
        if (start === undefined) continue;
        const match = { start, end };
        lastMatches.set(phrase, match);
        recent.push(match);
        if (end <= best.end) best.matches.push(match);
      }
      if (recent.length === known) continue;
      // The stretch that ends with this word. It replaces the best one at most once for each phrase.
      const isInStretch = (one: Range): boolean => one.end === end || end - one.start <= SPAN;
      const phrases = [...lastMatches.values()].filter(isInStretch).length;
      if (phrases <= best.phrases) continue;
      const matches = recent.filter(isInStretch);
      best = { matches, phrases, end: (matches[0]?.start ?? 0) + SPAN };
    }
    yield;
  }
  return lastMatches.size === query.length ? cut(text, best.matches) : undefined;
}
