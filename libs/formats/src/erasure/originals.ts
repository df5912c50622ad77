import { stringsIn } from './quoted-pieces.js';

const MARKERS = /\[erased(?: \d+)?\]/g;

/** Returns the words that are left in those strings of a JSON text from which something has been erased. */
export function wordsBesideErasures(json: string): string[] {
  return [...stringsIn(JSON.parse(json))]
    .filter((string) => string.search(MARKERS) !== -1)
    .flatMap((string) => string.replaceAll(MARKERS, ' ').match(/[\p{L}\p{N}]+/gu) ?? []);
}

/** Whether the strings of a JSON text have these words, as the original of an erased text does. */
export function hasWords(json: string, words: readonly string[]): boolean {
  const text = [...stringsIn(JSON.parse(json))].join(' ');
  let from = 0;
  // The words are in the same order, so one pass finds them.
  return words.every((word) => (from = text.indexOf(word, from)) !== -1);
}
