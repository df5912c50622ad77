import { stripVTControlCharacters } from 'node:util';

export const stripColors = (output: string): string => stripVTControlCharacters(output).trim();

export const oneLine = (text: string): string =>
  stripColors(text).replace(/\s+/g, ' ').toWellFormed();

/** Shortens a text by removing its middle. Commands and errors say most at their start and their end. */
export function cutMiddle(text: string, length: number): string {
  if (text.length <= length) return text.toWellFormed();
  const start = text.slice(0, Math.ceil(length * 0.6)).replace(/\p{Cs}$/u, '');
  const end = text.slice(-Math.floor(length * 0.4)).replace(/^\p{Cs}/u, '');
  return `${start}…${end}`.toWellFormed();
}

/** Finds the length to cut the longest pieces to, so that all fit in `total`. The result is never below `least`. */
export function maxPieceLength(pieces: readonly string[], total: number, least: number): number {
  const lengths = pieces.map(({ length }) => length).sort((a, b) => a - b);
  let left = total;
  for (const [at, length] of lengths.entries()) {
    const share = Math.max(least, Math.floor(left / (lengths.length - at)));
    if (length > share) return share;
    left -= length;
  }
  return Math.max(total, least);
}
