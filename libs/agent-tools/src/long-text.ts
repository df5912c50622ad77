// Cuts a long text into parts that fit a tool's result.

import { sizeOf } from './results.js';

export interface TextPart {
  readonly text: string;
  /** The offset of the next part, or undefined if the text ends with this one. */
  readonly next: number | undefined;
}

export function partOf(whole: string, offset: number, characters: number): TextPart {
  let text = whole.slice(offset, offset + characters);
  // JSON escaping can make the text six times as long. Shorten it here, so that the offset `next` matches what is sent.
  while (sizeOf(text) > characters * 1.25) text = text.slice(0, text.length / 2);
  if (offset + text.length >= whole.length) return { text, next: undefined };
  text = text.replace(/[\ud800-\udbff]$/, '');
  return { text, next: offset + text.length };
}

const MAX_WORDS = 16;

export const wordsToFind = (query: string): string[] =>
  [...new Set(query.toLowerCase().match(/[\p{L}\p{M}\p{N}_]+/gu))].slice(0, MAX_WORDS);

/** Returns the offset, from `from` on, at which a part of this length has the most of the query's words. */
export function offsetOfWords(whole: string, query: string, from: number, length: number): number {
  const words = wordsToFind(query);
  if (words.length === 0) return from;
  const pattern = new RegExp(words.sort((a, b) => b.length - a.length).join('|'), 'giu');
  pattern.lastIndex = from;
  const lastSeen = new Map<string, number>();
  let best = { count: 0, start: from, end: from };
  for (const { 0: word, index } of whole.matchAll(pattern)) {
    lastSeen.set(word.toLowerCase(), index);
    const near = [...lastSeen.values()].filter((at) => index - at < length / 2);
    if (near.length > best.count)
      best = { count: near.length, start: Math.min(...near), end: index + word.length };
    if (best.count === words.length) break;
  }
  if (best.end - from <= length * 0.75) return from;
  const start = Math.max(from, best.start - Math.floor(length / 4));
  return /[\udc00-\udfff]/.test(whole.charAt(start)) ? start - 1 : start;
}
