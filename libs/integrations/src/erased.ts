// A framework may still hold a message as it was before an erasure, and send it again. These functions recognise such a copy,
// so that it is not stored as an edit, which would put the erased text back.

import { isFields, type Fields } from './fields.js';

const MARKER_START = '[erased';
const MARKER = /\[erased(?: \d+)?\]/;
/** What base64 has for `[erased]`, at each of its three possible offsets. */
const MARKER_IN_BASE64 = /W2VyYXNlZF|tlcmFzZWRd|bZXJhc2VkX/;
/** The forms that stand for a whole value. */
const WHOLE = new Set(['[erased]', '{"[erased]":true}']);

/** Whether a value shows signs of an erasure. */
export function isErased(value: unknown): boolean {
  if (typeof value === 'string')
    return value.includes(MARKER_START) || MARKER_IN_BASE64.test(value);
  if (Array.isArray(value)) return value.some(isErased);
  return isFields(value) && Object.entries(value).some(isErased);
}

function couldBecomeText(given: unknown, stored: string): boolean {
  if (WHOLE.has(stored)) return true;
  if (typeof given !== 'string' && typeof given !== 'number') return false;
  const pieces = stored.split(MARKER);
  if (pieces.length === 1) return MARKER_IN_BASE64.test(stored);
  // An erased number gets quotes, which are escaped in nested JSON.
  const [first = '', ...later] = pieces.map((piece, at) => {
    const rest = at > 0 ? piece.replace(/^[\d.]*\\*"/, '') : piece;
    return at < pieces.length - 1 ? rest.replace(/(?<!\\)\\*"[\d.-]*$/, '') : rest;
  });
  const text = String(given);
  const last = later.pop() ?? '';
  let at = first.length;
  for (const piece of later) {
    const found = text.indexOf(piece, at);
    if (found === -1) return false;
    at = found + piece.length;
  }
  return text.startsWith(first) && text.endsWith(last);
}

/** An erasure removes some elements of a list, such as citations, and keeps the order of the others. */
function couldBecomeList(given: readonly unknown[], stored: readonly unknown[]): boolean {
  let at = 0;
  for (const element of given) if (at < stored.length && couldBecome(element, stored[at])) at++;
  return at === stored.length;
}

/** An erasure removes some fields, such as signatures, and puts a text block in place of media. */
function couldBecomeObject(given: Fields, stored: Fields): boolean {
  if (stored.text === '[erased]' && stored.type === 'text' && !('toolCallId' in given)) return true;
  return Object.entries(stored).every(
    ([name, value]) => isErased(name) || name === 'signature' || couldBecome(given[name], value),
  );
}

/** Whether an erasure could have turned `given` into `stored`. */
export function couldBecome(given: unknown, stored: unknown): boolean {
  if (given === stored) return true;
  if (typeof stored === 'string') return given !== undefined && couldBecomeText(given, stored);
  if (Array.isArray(stored)) return Array.isArray(given) && couldBecomeList(given, stored);
  return isFields(stored) && isFields(given) && couldBecomeObject(given, stored);
}
