import { getHeapStatistics } from 'node:v8';
import { LIMITS, Problem, quote } from '#domain';
import { hasMoreContainersThan, nestsDeeperThan } from '#json';

/** Drops a byte-order mark, and refuses bytes that it could not give back as they came. */
export function decodeUtf8(bytes: Uint8Array, what: string): string {
  try {
    return new TextDecoder('utf-8', { fatal: true }).decode(bytes);
  } catch {
    throw new Problem('invalid_request', `${what} is not UTF-8 text. Save or send it as UTF-8.`);
  }
}

/** `wrapping` is how many levels of the text lie outside the values that the limit is for. */
export function checkNesting(text: string, what: string, wrapping = 0): void {
  if (!nestsDeeperThan(text, LIMITS.nesting + wrapping)) return;
  throw new Problem(
    'too_large',
    `${what} nests deeper than ${LIMITS.nesting} levels. Flatten it, or put the deep part in a string.`,
  );
}

/** Parsed, the three bytes of `{},` take 64. This many take half the heap, and a full heap ends the process. */
export const MOST_CONTAINERS = Math.floor(getHeapStatistics().heap_size_limit / 128);

export function checkFitsInHeap(text: string, what: string): void {
  if (!hasMoreContainersThan(text, MOST_CONTAINERS)) return;
  throw new Problem(
    'too_large',
    `${what} has more than ${MOST_CONTAINERS} objects and arrays, which is all that there is memory for. Put the data in a string, or raise Node's --max-old-space-size.`,
  );
}

export function parseJson(text: string, what: string): unknown {
  checkFitsInHeap(text, what);
  try {
    return JSON.parse(text);
  } catch (error) {
    throw new Problem(
      'invalid_request',
      `${what} is not valid JSON${faultIn(text, error as Error)}.`,
    );
  }
}

/** V8 quotes this many characters before a token that it gives no position for. */
const QUOTED_BEFORE = 10;

/** The parser's own message quotes the text, which does not belong in an error. */
function faultIn(text: string, { message }: Error): string {
  const position = /in JSON at position (\d+)|after JSON at position (\d+)/.exec(message);
  const at = Number(position?.[1] ?? position?.[2]);
  if (message.startsWith('Unexpected end of JSON') || at >= text.length)
    return ': it ends too early';
  if (position) return ` at line ${lineAt(text, at)}`;

  const [, token, cut, quoted] = /^Unexpected token '(.+?)', (\.{3})?"(.*)"/s.exec(message) ?? [];
  if (token === undefined || quoted === undefined) return '';
  const line = lineAt(text, text.indexOf(quoted) + (cut ? QUOTED_BEFORE : quoted.indexOf(token)));
  return `: it has an unexpected ${quote(token)} near line ${line}. JSON has no NaN, Infinity, comments or trailing commas`;
}

function lineAt(text: string, position: number): number {
  let line = 1;
  for (let at = text.indexOf('\n'); at !== -1 && at < position; at = text.indexOf('\n', at + 1))
    line++;
  return line;
}
