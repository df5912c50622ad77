// Finds the text that a person or a model would read in a stored body. The index and the snippets are both made from it.

import { isFields, jsonIn, viewOf, type MessageView, type Part } from '#formats';
import { nestsDeeperThan, parseOnDemand, parsesToMoreThan } from '#json';
import { hasInexactNumber, withoutEscapes, withQuotedNumbers } from './json-text.js';

/** The most memory for parsing a tool's JSON. A larger one is searched as the text that it is. */
const PARSED_BYTES = 16 * 2 ** 20;
const DEEPEST = 300;

const ENCODED_FIELD = /signature$|encrypted|^(?:b64_json|base64|blob)$/i;
/** A run of base64, on one line or wrapped. Its length is limited so that the pattern needs little memory. */
const BASE64 =
  /;base64,[\w+/=-]*|(?<![\w+/=-])(?:(?:[A-Za-z0-9+/]{60,80}\r?\n){4,1000}(?:[A-Za-z0-9+/]{0,80}={1,2})?|[\w+/=-]{256}[\w+/=-]*)/g;

const isRandom = (run: string): boolean =>
  run.startsWith(';') ||
  ([/[a-z]/, /[A-Z]/, /\d/].every((kind) => kind.test(run)) &&
    !/(?:[_/-][a-z]{3,}){4}/.test(run.slice(0, 256)));

/** Leaves out base64, which holds no words, and would fill the index with strings that nobody looks for. */
export const withoutBase64 = (text: string): string =>
  text.replace(BASE64, (run) => (isRandom(run) ? ' … ' : run));

/** Tells a signature or a ciphertext from a name, such as `verify_token`, in a field that may hold either. */
const isEncoded = (value: string): boolean =>
  /^[\w+/=.:-]*$/.test(value) && /[A-Za-z0-9+/]{20}/.test(value) && /[\d=]/.test(value);

/** Lists the strings and numbers in a JSON value, so that escapes such as `\n` do not run into words. */
function* valuesIn(value: unknown, withNames: boolean, depth = 0): Generator<string> {
  if (typeof value === 'string') yield value;
  else if (typeof value === 'number') yield `${value}`;
  else if (typeof value === 'boolean' || value === null) yield* withNames ? [`${value}`] : [];
  else if (depth > DEEPEST) return;
  else if (Array.isArray(value)) {
    for (const element of value) yield* valuesIn(element, withNames, depth + 1);
  } else if (isFields(value)) {
    for (const [name, member] of Object.entries(value)) {
      if (ENCODED_FIELD.test(name) && typeof member === 'string' && isEncoded(member)) continue;
      if (name === 'data' && /^(?:base64|redacted_thinking)$/.test(String(value.type))) continue;
      if (withNames) yield `${name}:`;
      yield* valuesIn(member, withNames, depth + 1);
    }
  }
}

const isSafeToParse = (json: string): boolean =>
  !parsesToMoreThan(json, PARSED_BYTES) && !nestsDeeperThan(json, DEEPEST);

/** Parses valid JSON again if that is needed to keep its numbers as they were written. */
function withExactNumbers(json: string, value: unknown): unknown {
  if (!hasInexactNumber(json) || !isSafeToParse(json)) return value;
  return jsonIn(withQuotedNumbers(json)) ?? value;
}

function decoded(text: string, withNames = true): string {
  const value = /^\s*[[{]/.test(text) && isSafeToParse(text) ? jsonIn(text) : undefined;
  if (value === undefined) return text;
  return [...valuesIn(withExactNumbers(text, value), withNames)].join(' ');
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

/** Some formats hold a tool's arguments or result as JSON values, and not as text, so parsing the message has changed their numbers. */
function partsToRead(view: MessageView, format: string, json: string): readonly Part[] {
  const usesTools = view.parts.some(({ type }) => type === 'call' || type === 'result');
  const exact = usesTools ? withExactNumbers(json, undefined) : undefined;
  return (exact === undefined ? view : (viewOf(format, exact) ?? view)).parts;
}

export interface Readable {
  readonly text: string;
  readonly view: MessageView | undefined;
}

/** Reads a message of a format or, without a format, any JSON, such as a digest or notes. */
export function readBody(body: Uint8Array, format: string | null): Readable {
  const json = new TextDecoder().decode(body);
  const value = parseOnDemand(json);
  const view = format === null ? undefined : viewOf(format, value);
  const pieces =
    view && format
      ? partsToRead(view, format, json).map(textOfPart)
      : [...valuesIn(withExactNumbers(json, value), false)];
  return { text: withoutBase64(withoutEscapes(pieces.join('\n'))), view };
}
