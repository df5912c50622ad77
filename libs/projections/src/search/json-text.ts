// Rewrites JSON as text, where parsing it would fail or would lose words.

import { jsonIn } from '#formats';

/** A quote where JSON opens a string. `"C:\new"` is a path, since JSON would have two backslashes there. */
const OPENING_QUOTE = /"(?<=(?:[[{]|"[:,])\s{0,64}")(?![A-Za-z]:\\[^\\])/g;
const ESCAPE_OR_END = /\\.|["\n]/g;
/** A JSON string may hold JSON in turn. */
const MOST_LEVELS = 3;

/** Returns the offset of a string's closing quote or, if it has none, of the end of its line. */
function endOfString(text: string, start: number): number {
  ESCAPE_OR_END.lastIndex = start;
  for (let match; (match = ESCAPE_OR_END.exec(text));)
    if (match[0].length === 1) return match.index;
  return text.length;
}

/**
 * Decodes the JSON strings within other text, such as JSON Lines, a log or an output that was cut. Otherwise an escape
 * would run into a word: "line\nwombat" would have the word `nwombat`.
 */
export function withoutEscapes(text: string, levels = MOST_LEVELS): string {
  if (levels === 0 || !text.includes('\\')) return text;
  let [decoded, copied, end] = ['', 0, -1];
  for (const { index } of text.matchAll(OPENING_QUOTE)) {
    if (index <= end) continue;
    end = endOfString(text, index + 1);
    const escaped = text.slice(index + 1, end);
    const value = escaped.includes('\\') ? jsonIn(`"${escaped}"`) : undefined;
    if (typeof value !== 'string') continue;
    decoded += text.slice(copied, index + 1) + withoutEscapes(value, levels - 1);
    copied = end;
  }
  return decoded + text.slice(copied);
}

/** Whether JavaScript may print a number of this JSON in another way, as it does a long id, `1.10` and `1e3`. */
export const hasInexactNumber = (json: string): boolean =>
  /[:,[]\s{0,64}-?(?:[\d.]{16,}|\d+\.\d*0|[\d.]+[eE][+-]?\d+|0\.0{6}\d+)\s{0,64}[,\]}]/.test(json);

/** Turns each number of valid JSON into a string. */
export function withQuotedNumbers(json: string): string {
  let end = -1;
  return json.replace(/"|-?\d[\d.eE+-]*/g, (token, index: number) => {
    if (index <= end) return token;
    if (token !== '"') return `"${token}"`;
    end = endOfString(json, index + 1);
    return token;
  });
}
