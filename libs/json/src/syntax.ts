// Checks a JSON text without building its values, which can take twenty times the text's memory.

import { closingQuote, COMMA, QUOTE } from './spans.js';

const SCALAR = /-?(?:0|[1-9]\d*)(?:\.\d+)?(?:[eE][+-]?\d+)?|true|false|null/y;
// eslint-disable-next-line no-control-regex
const PLAIN_STRING = /"[^"\\\u0000-\u001f]*"/y;
const [OPENING_BRACKET, OPENING_BRACE, COLON] = [0x5b, 0x7b, 0x3a];
/** In ASCII, each closing bracket is two places after its opening one. */
const TO_CLOSING = 2;
const INVALID = -1;

function skipSpace(text: string, start: number): number {
  for (let at = start; ; at++) {
    const code = text.charCodeAt(at);
    if (code !== 0x20 && code !== 0x0a && code !== 0x0d && code !== 0x09) return at;
  }
}

function endOfMatch(pattern: RegExp, text: string, start: number): number {
  pattern.lastIndex = start;
  return pattern.test(text) ? pattern.lastIndex : INVALID;
}

function endOfString(text: string, start: number): number {
  const plain = endOfMatch(PLAIN_STRING, text, start);
  if (plain !== INVALID || text.charCodeAt(start) !== QUOTE) return plain;
  const end = closingQuote(text, start) + 1;
  try {
    JSON.parse(text.slice(start, end));
    return end;
  } catch {
    return INVALID;
  }
}

/** The offset of the first token that `JSON.parse` would refuse, or undefined if the text is valid. */
export function syntaxErrorIn(text: string): number | undefined {
  const open: number[] = [];
  let at = skipSpace(text, 0);
  for (;;) {
    if (open.at(-1) === OPENING_BRACE) {
      const endOfName = endOfString(text, at);
      if (endOfName === INVALID) return at;
      at = skipSpace(text, endOfName);
      if (text.charCodeAt(at) !== COLON) return at;
      at = skipSpace(text, at + 1);
    }

    const code = text.charCodeAt(at);
    if (code === OPENING_BRACE || code === OPENING_BRACKET) {
      open.push(code);
      at = skipSpace(text, at + 1);
      if (text.charCodeAt(at) !== code + TO_CLOSING) continue;
    } else {
      const end = code === QUOTE ? endOfString(text, at) : endOfMatch(SCALAR, text, at);
      if (end === INVALID) return at;
      at = skipSpace(text, end);
    }

    while (text.charCodeAt(at) === (open.at(-1) ?? NaN) + TO_CLOSING) {
      open.pop();
      at = skipSpace(text, at + 1);
    }
    if (open.length === 0) return at === text.length ? undefined : at;
    if (text.charCodeAt(at) !== COMMA) return at;
    at = skipSpace(text, at + 1);
  }
}
