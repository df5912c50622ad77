// Finds the text that a person or a model would read in a stored body. The index and the snippets are both made from it.

import { isFields, jsonIn, viewOf, type MessageView, type Part } from '#formats';
import { nestsDeeperThan, parseOnDemand, parsesToMoreThan } from '#json';

/** The most memory for parsing a tool's JSON. A larger one is searched as the text that it is. */
const PARSED_BYTES = 16 * 2 ** 20;
const DEEPEST = 300;

const ENCODED_FIELD = /signature$|encrypted|^(?:b64_json|base64|blob)$/i;
const ENCODED = /^[\w+/=.:-]*$/;
/** A run of base64, on one line or wrapped. Its length is limited so that the pattern needs little memory. */
const DATA =
  /;base64,[\w+/=-]*|(?<![\w+/=-])(?:(?:[A-Za-z0-9+/]{60,80}\r?\n){4,1000}(?:[A-Za-z0-9+/]{0,80}={1,2})?|[\w+/=-]{256}[\w+/=-]*)/g;

const isRandom = (run: string): boolean =>
  run.startsWith(';') ||
  ([/[a-z]/, /[A-Z]/, /\d/].every((kind) => kind.test(run)) &&
    !/(?:[_/-][a-z]{3,}){4}/.test(run.slice(0, 256)));

/** Leaves out base64, which holds no words, and would fill the index with strings that nobody looks for. */
export const withoutData = (text: string): string =>
  text.replace(DATA, (run) => (isRandom(run) ? ' … ' : run));

/** Lists the strings and numbers in a JSON value, so that escapes such as `\n` do not run into words. */
function* valuesIn(value: unknown, withNames: boolean, depth = 0): Generator<string> {
  if (typeof value === 'string') yield value;
  else if (typeof value === 'number' || (withNames && typeof value === 'boolean')) yield `${value}`;
  else if (depth > DEEPEST) return;
  else if (Array.isArray(value)) {
    for (const element of value) yield* valuesIn(element, withNames, depth + 1);
  } else if (isFields(value)) {
    for (const [name, member] of Object.entries(value)) {
      if (ENCODED_FIELD.test(name) && typeof member === 'string' && ENCODED.test(member)) continue;
      if (name === 'data' && /^(?:base64|redacted_thinking)$/.test(String(value.type))) continue;
      if (withNames) yield `${name}:`;
      yield* valuesIn(member, withNames, depth + 1);
    }
  }
}

/** Puts quotes round long numbers, such as ids, which would otherwise be rounded. */
const withExactNumbers = (json: string): string =>
  json.replace(/([:,[]\s{0,64})(\d{16,64})(?=\s{0,64}[,\]}])/g, '$1"$2"');

function decoded(text: string, withNames = true): string {
  if (!/^\s*[[{]/.test(text) || parsesToMoreThan(text, PARSED_BYTES)) return text;
  if (nestsDeeperThan(text, DEEPEST)) return text;
  const value = jsonIn(withExactNumbers(text)) ?? jsonIn(text);
  return value === undefined ? text : [...valuesIn(value, withNames)].join(' ');
}

function textOfPart(part: Part): string {
  switch (part.type) {
    case 'text':
    case 'reasoning':
      return part.text;
    case 'media':
      return part.url?.startsWith('data:') ? '' : (part.url ?? '');
    case 'other':
      return decoded(part.text, false);
    case 'call':
      return `${part.name} ${decoded(part.input)}`;
    case 'result':
      return part.parts
        .map((inner) => (inner.type === 'text' ? decoded(inner.text) : textOfPart(inner)))
        .join('\n');
  }
}

export interface Readable {
  readonly text: string;
  readonly view: MessageView | undefined;
}

/** Reads a message of a format or, without a format, any JSON, such as a digest or notes. */
export function readBody(body: Uint8Array, format: string | null): Readable {
  const value = parseOnDemand(new TextDecoder().decode(body));
  const view = format === null ? undefined : viewOf(format, value);
  const pieces = view ? view.parts.map(textOfPart) : [...valuesIn(value, false)];
  return { text: withoutData(pieces.join('\n')), view };
}
