import { closes, closingQuote, COMMA, opens, QUOTE } from './spans.js';

/** The heap that V8 takes for each kind of thing, in bytes. Strings' characters are not included. */
const BYTES = { container: 64, string: 32, scalar: 16, key: 16, keyOfNewShape: 176 };
/** V8 keeps an object with more keys than this as a hash table of its own. */
const MAX_KEYS_OF_SHAPE = 127;
const REMEMBERED_SHAPES = 2 ** 16;
const COLON = 0x3a;

const isDigit = (code: number): boolean => code >= 0x30 && code <= 0x39;

function hashOf(seed: number, text: string, start: number, end: number): number {
  let hash = seed;
  for (let at = start; at < end; at++) {
    hash = Math.imul(hash ^ text.charCodeAt(at), 0x85ebca6b);
    hash ^= hash >>> 15;
  }
  return hash;
}

/** No character of a text adds more than one container's bytes, so shorter texts need no scan. */
export const longestSurelyWithin = (bytes: number): number => Math.floor(bytes / BYTES.container);

/**
 * Estimates whether the structure that `JSON.parse` builds would take more than `limit` bytes. Objects that start
 * with the same keys share a description of them (a shape), so a key is cheap unless its shape is new.
 */
export function parsesToMoreThan(text: string, limit: number): boolean {
  if (text.length <= longestSurelyWithin(limit)) return false;
  const seen = new Int32Array(REMEMBERED_SHAPES);
  const outer: number[] = [];
  let [bytes, shape, keys, isInScalar] = [0, 0, 0, false];
  for (let at = 0; at < text.length && bytes <= limit; at++) {
    const code = text.charCodeAt(at);
    const continuesScalar: boolean = isInScalar;
    isInScalar = false;
    if (code === QUOTE) {
      const [start, end] = [at, closingQuote(text, at)];
      for (at = end; text.charCodeAt(at + 1) <= 0x20;) at++;
      if (text.charCodeAt(at + 1) !== COLON) {
        bytes += BYTES.string;
        continue;
      }
      shape = hashOf(shape, text, start, end);
      const slot = shape & (REMEMBERED_SHAPES - 1);
      // A key that is a number is an array index to V8, and is in no shape.
      const isShared =
        ++keys <= MAX_KEYS_OF_SHAPE && seen[slot] === shape && !isDigit(text.charCodeAt(start + 1));
      bytes += isShared ? BYTES.key : BYTES.keyOfNewShape;
      seen[slot] = shape;
    } else if (opens(code)) {
      bytes += BYTES.container;
      outer.push(shape, keys);
      shape = keys = 0;
    } else if (closes(code)) {
      keys = outer.pop() ?? 0;
      shape = outer.pop() ?? 0;
    } else if (code > 0x20 && code !== COMMA && code !== COLON) {
      if (!continuesScalar) bytes += BYTES.scalar;
      isInScalar = true;
    }
  }
  return bytes > limit;
}
