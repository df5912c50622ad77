// Erases a text in bytes that JSON holds as base64 or as a list of numbers, such as an attached file.

import { isUtf8 } from 'node:buffer';
import { ERASED } from '../core/structure.js';
import { applied, type Edit } from './edits.js';
import type { Matcher } from './matcher.js';

/** Finds the edits for a decoded text. */
export type Search = (text: string) => Edit[];

const DATA_URL_START = /^data:[^,]{0,200};base64,/;
/** A shorter text is not looked for in binary files, where it could match by chance. */
const MIN_BYTES_IN_BINARY = 6;

const isText = (bytes: Buffer): boolean =>
  isUtf8(bytes) && !bytes.includes(0) && bytes.toString('latin1', 0, 5) !== '%PDF-';

/** Returns the bytes without the text, or undefined if they do not hold it. Of a binary file, nothing is kept. */
function erasedBytes(
  bytes: Buffer,
  matcher: Matcher,
  search: Search,
): { bytes: Buffer; isReencoded: boolean } | undefined {
  const text = bytes.toString();
  if (isText(bytes)) {
    const edits = search(text);
    if (edits.length === 0) return undefined;
    return { bytes: Buffer.from(applied(text, edits)), isReencoded: true };
  }
  if (Buffer.byteLength(matcher.text) < MIN_BYTES_IN_BINARY) return undefined;
  if (matcher.matchesIn(text).next().done) return undefined;
  return { bytes: Buffer.from(ERASED), isReencoded: false };
}

/** Returns the edit for a text that is base64 as a whole, or a `data:` URL. */
export function editOfBase64(text: string, matcher: Matcher, search: Search): Edit | undefined {
  const start = DATA_URL_START.exec(text)?.[0].length ?? 0;
  const data = text.slice(start);
  if (data.length % 4 !== 0 || /[^A-Za-z\d+/=]/.test(data)) return undefined;
  const erased = erasedBytes(Buffer.from(data, 'base64'), matcher, search);
  if (!erased) return undefined;
  const { bytes, isReencoded } = erased;
  return { start, end: text.length, text: bytes.toString('base64'), isReencoded };
}

const BYTE_LIST = /\[\d[\d,]{6,}\]/y;

/** Returns the edit for the list at `start` of a JSON text, if it lists bytes, as LangGraph and `Buffer.toJSON` do. */
export function editOfByteList(
  json: string,
  start: number,
  matcher: Matcher,
  search: Search,
): Edit | undefined {
  BYTE_LIST.lastIndex = start;
  const [list] = BYTE_LIST.exec(json) ?? [];
  if (list === undefined || !matcher.mayBeIn(list)) return undefined;
  const numbers = JSON.parse(list) as number[];
  if (numbers.some((number) => number > 0xff)) return undefined;
  const erased = erasedBytes(Buffer.from(numbers), matcher, search);
  return erased && { start, end: start + list.length, text: `[${erased.bytes.join()}]` };
}
