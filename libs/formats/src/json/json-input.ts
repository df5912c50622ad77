import { getHeapStatistics } from 'node:v8';
import { LIMITS, Problem, quote } from '#domain';
import { longestSurelyWithin, nestsDeeperThan, parsesToMoreThan, syntaxErrorIn } from '#json';

/** Decodes UTF-8 and drops a byte-order mark. Invalid bytes are refused, since they could not be exported unchanged. */
export function decodeUtf8(bytes: Uint8Array, what: string): string {
  try {
    return new TextDecoder('utf-8', { fatal: true }).decode(bytes);
  } catch {
    throw new Problem('invalid_request', `${what} is not UTF-8 text. Save or send it as UTF-8.`);
  }
}

/** Refuses JSON that nests too deeply. `wrapping` is the number of outer levels that do not count. */
export function checkNesting(text: string, what: string, wrapping = 0): void {
  if (!nestsDeeperThan(text, LIMITS.nesting + wrapping)) return;
  throw new Problem(
    'too_large',
    `${what} nests deeper than ${LIMITS.nesting} levels. Flatten it, or put the deep part in a string.`,
  );
}

/** The most memory that the keys and values of one JSON text may take once parsed: half the heap, in whole MiB. */
const MAX_PARSED_MIB = Math.floor(getHeapStatistics().heap_size_limit / 2 / 2 ** 20);

/** A text of up to this length passes `checkFitsInHeap`, whatever it holds. */
export const ALWAYS_FITS_IN_HEAP = longestSurelyWithin(MAX_PARSED_MIB * 2 ** 20);

export function checkFitsInHeap(text: string, what: string): void {
  if (!parsesToMoreThan(text, MAX_PARSED_MIB * 2 ** 20)) return;
  throw new Problem(
    'too_large',
    `${what} has so many keys, values, objects and arrays that parsing it would take over ${MAX_PARSED_MIB} MiB, which is half the heap. Put the data in a string, or raise Node's --max-old-space-size.`,
  );
}

/** Refuses text that is not JSON, without building its values. */
export function checkSyntax(text: string, what: string): void {
  const at = syntaxErrorIn(text);
  if (at === undefined) return;
  const where = at >= text.length ? ': it ends too early' : ` at line ${lineAt(text, at)}`;
  throw new Problem('invalid_request', `${what} is not valid JSON${where}.`);
}

export function parseJson(text: string, what: string): unknown {
  checkFitsInHeap(text, what);
  try {
    return JSON.parse(text);
  } catch (error) {
    throw new Problem(
      'invalid_request',
      `${what} is not valid JSON${describeSyntaxError(text, error as Error)}.`,
    );
  }
}

/** When V8's JSON error gives no position, it quotes this many characters before the unexpected token. */
const QUOTED_BEFORE = 10;

/** Says where the JSON is invalid. V8's own message is not passed on, because it quotes the user's text. */
function describeSyntaxError(text: string, { message }: Error): string {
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
