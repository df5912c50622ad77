// Finds the elements of a JSON array that may be too large to hold in memory.

import { BACKSLASH, closes, COMMA, opens, QUOTE } from './spans.js';

const CLOSING_BRACKET = 0x5d;

/** A range of bytes, from `start` (inclusive) to `end` (exclusive). */
export interface ByteRange {
  readonly start: number;
  readonly end: number;
}

/**
 * Yields the byte range of each element of a non-empty array, including the white space around it. Elements are
 * not validated. Throws a `SyntaxError` if one is missing, the array is not closed, or text follows it.
 */
export async function* elementRanges(chunks: AsyncIterable<Uint8Array>): AsyncGenerator<ByteRange> {
  let [offset, depth, start] = [0, 0, 0];
  let [isInString, isEscaped, isClosed, hasValue] = [false, false, false, false];
  for await (const chunk of chunks) {
    for (let at = 0; at < chunk.length; at++) {
      const byte = chunk[at] ?? 0;
      const isSeparator = depth === 1 && (byte === COMMA || closes(byte));
      hasValue ||= depth > 0 && byte > 0x20 && !isSeparator;
      if (isInString) {
        isInString = isEscaped || byte !== QUOTE;
        isEscaped = !isEscaped && byte === BACKSLASH;
      } else if (isClosed) {
        if (byte > 0x20) throw new SyntaxError('it goes on after its array has ended');
      } else if (byte === QUOTE) {
        isInString = true;
      } else if (opens(byte)) {
        if (++depth === 1) start = offset + at + 1;
      } else if (byte === COMMA ? depth === 1 : closes(byte) && --depth === 0) {
        isClosed = depth === 0;
        if (isClosed && byte !== CLOSING_BRACKET)
          throw new SyntaxError('its brackets do not match');
        if (!hasValue) throw new SyntaxError('its array lacks a value before or after a comma');
        yield { start, end: offset + at };
        [start, hasValue] = [offset + at + 1, false];
      }
    }
    offset += chunk.length;
  }
  if (!isClosed) throw new SyntaxError('it ends too early');
}
