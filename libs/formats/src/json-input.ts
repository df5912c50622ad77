import { LIMITS, Problem } from '#domain';
import { nestsDeeperThan } from '#json';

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

export function parseJson(text: string, what: string): unknown {
  try {
    return JSON.parse(text);
  } catch (error) {
    // The parser's own message quotes the text, which does not belong in an error.
    const { message } = error as Error;
    const position = /at position (\d+)/.exec(message)?.[1];
    let where = '';
    if (message.includes('end of JSON') || Number(position) >= text.length)
      where = ': it ends too early';
    else if (position !== undefined) where = ` at line ${lineAt(text, Number(position))}`;
    throw new Problem('invalid_request', `${what} is not valid JSON${where}.`);
  }
}

function lineAt(text: string, position: number): number {
  let line = 1;
  for (let at = text.indexOf('\n'); at !== -1 && at < position; at = text.indexOf('\n', at + 1))
    line++;
  return line;
}
