// A provider's request is made from all of a conversation's messages at once, and their images and long texts may not fit in
// memory. So a message is first reduced to an outline, in which the tail of each long string is replaced by a marker. The
// outlines are rendered like any messages, and the markers in the result are replaced by their tails as it is sent.
//
// A marker goes through every change that rendering makes to its string, and so records what to do to the tail. It has a space if
// the tail has white space, which rendering takes out of base64. It ends with an escape if the stored tail has other escapes
// than `JSON.stringify` would write, and rendering loses that escape exactly when it parses the string and writes it again.
//
// For example, a stored tail `a\/b c` gets the marker `SIGN-7-0 \u005f`, for tail 0 of message 7. If the result still has that
// marker, the string was copied, and `a\/b c` is sent. If it has `SIGN-7-0 _`, the string was written again, and `a/b c` is sent.
// If it has `SIGN-7-0_`, white space was taken out too, and `a/bc` is sent.

import { randomBytes } from 'node:crypto';
import { required } from '#domain';
import { fieldsIn } from '../core/fields.js';
import type { Source } from '../core/source.js';
import type { MessageView, Part } from '../core/view.js';
import { isBlank } from './request.js';

const LONG_STRING = 512;

/** Matches the start of a string, which stays because rendering reads it, as for the type of an image. */
const HEAD = /^(?:data:[^,]*,|(?!data:[^,]*,))(?:\s*\S){64}/u;

const END = '_';
const ESCAPED_END = '\\u005f';

/** The end of a long string. `stored` is its JSON text in the message, if that is not what `JSON.stringify` gives. */
export interface Tail {
  readonly number: number;
  readonly value: string;
  readonly hasSpace: boolean;
  stored?: string;
}

/** A marker that was found in rendered text. */
export interface Marker {
  /** Identifies the message that the text was cut from. It is the number that was passed to `Outliner.outline`. */
  readonly message: number;
  /** Returns the JSON text to put in the marker's place, given the tails of its message. */
  textFrom(tails: readonly Tail[]): string;
}

const unquoted = (text: string): string => JSON.stringify(text).slice(1, -1);

/** Yields the position of each long string in a JSON text, with its quotes. */
function* longStringsIn(json: string): Generator<[start: number, end: number]> {
  let start = -1;
  for (let at = json.indexOf('"'); at !== -1; at = json.indexOf('"', at + 1)) {
    let backslashes = 0;
    while (json[at - backslashes - 1] === '\\') backslashes++;
    if (backslashes % 2 === 1) continue;
    if (start !== -1 && at - start > LONG_STRING) yield [start, at + 1];
    start = start === -1 ? at : -1;
  }
}

/** The length of the JSON text that encodes a string's first `units` code units. `literal` starts with the quote. */
function lengthOfStart(literal: string, units: number): number {
  let at = 1;
  for (let unit = 0; unit < units; unit++)
    at += literal[at] !== '\\' ? 1 : literal[at + 1] === 'u' ? 6 : 2;
  return at;
}

/** Returns the tail of a string, or undefined if the string must stay whole. Rendering reports a lone surrogate. */
function tailOf(value: string): string | undefined {
  const head = value.length >= LONG_STRING ? HEAD.exec(value)?.[0] : undefined;
  const tail = head && value.slice(head.length);
  return tail && !isBlank(tail) && tail.isWellFormed() ? tail : undefined;
}

/** The tails of the strings in a message's tool inputs. They must stay, as an input may be quoted inside another string. */
function tailsOfInputs({ codec, text, view }: Source): Set<string | undefined> {
  const hasCalls = [view, ...(view.steps ?? [])].some(({ parts }) =>
    parts.some(({ type }) => type === 'call'),
  );
  const inputs = (hasCalls ? codec.exactInputs?.(text) : undefined) ?? [];
  const strings = inputs.flatMap((input) => [
    input,
    ...Array.from(longStringsIn(input), (span) => stringIn(input.slice(...span))),
  ]);
  return new Set(strings.map(tailOf));
}

/** Parses a quoted string. A tool's input may be free text, in which quotes enclose anything. */
function stringIn(literal: string): string {
  try {
    return JSON.parse(literal) as string;
  } catch {
    return '';
  }
}

/** Rendering copies an unknown block from the stored message. From the view, it reads only the ids that pair a server tool's blocks. */
function idsOfBlock(name: string, json: string): string {
  if (!/_tool_(?:use|result)$/.test(name)) return '';
  const { id, tool_use_id } = fieldsIn(JSON.parse(json));
  return JSON.stringify({ id, tool_use_id });
}

/** Copies a view with `cut` applied to its texts and media, and without what rendering does not read. */
function viewWith(view: MessageView, cut: (value: string) => string): MessageView {
  const partWith = (part: Part): Part => {
    switch (part.type) {
      case 'text':
      case 'reasoning':
        return { type: part.type, text: cut(part.text) };
      case 'media':
        return { ...part, url: part.url && cut(part.url) };
      case 'result':
        return { ...part, parts: part.parts.map(partWith), said: undefined, records: undefined };
      case 'other':
        return { ...part, text: idsOfBlock(part.name, part.text) };
      case 'call': {
        const said = part.needsNoResult && part.said && cut(part.said);
        return { ...part, said, written: part.written && cut(part.written) };
      }
    }
  };
  const steps = view.steps?.map((step) => viewWith(step, cut));
  return { ...view, parts: view.parts.map(partWith), steps };
}

export class Outliner {
  /** Starts every marker. It is random, so that no message can contain it. */
  private readonly sign = randomBytes(12).toString('hex');
  private readonly markers = new RegExp(`${this.sign}-(\\d+)-(\\d+)( ?)(_|\\\\u005f)`, 'g');

  /** Reduces a message to its outline. The same message always gives the same tails, so they need not be kept. */
  outline(source: Source, message: number): { source: Source; tails: Tail[] } {
    const whole = { source, tails: [] };
    // System messages are compared with the state's system prompt, and may define tools.
    if (source.view.role === 'system' || source.text.length < LONG_STRING) return whole;
    const staying = tailsOfInputs(source);
    const tails = new Map<string, Tail>();
    const tailIn = (text: string): Tail | undefined => {
      const value = tailOf(text);
      if (value === undefined || staying.has(value)) return undefined;
      if (!tails.has(value))
        tails.set(value, { number: tails.size, value, hasSpace: /\s/.test(value) });
      return tails.get(value);
    };
    const markerOf = ({ number, hasSpace }: Tail, end = END): string =>
      `${this.sign}-${message}-${number}${hasSpace ? ' ' : ''}${end}`;

    let [text, copied] = ['', 0];
    for (const [start, end] of longStringsIn(source.text)) {
      const literal = source.text.slice(start, end);
      const value = JSON.parse(literal) as string;
      const tail = tailIn(value);
      if (!tail) continue;
      const headLength = lengthOfStart(literal, value.length - tail.value.length);
      const stored = literal.slice(headLength, -1);
      const isUsual = stored.length === tail.value.length || stored === unquoted(tail.value);
      // A marker cannot tell two unusual spellings of one tail apart.
      if (!isUsual && (tail.stored ??= stored) !== stored) return whole;
      text += source.text.slice(copied, start + headLength);
      text += markerOf(tail, isUsual ? END : ESCAPED_END);
      copied = end - 1;
    }
    text += source.text.slice(copied);
    const view = viewWith(source.view, (value) => {
      const tail = tailIn(value);
      return tail ? value.slice(0, -tail.value.length) + markerOf(tail) : value;
    });
    // A slice of a string keeps the whole string in memory, and a clone does not.
    return {
      source: { ...source, ...structuredClone({ text, view }) },
      tails: [...tails.values()],
    };
  }

  /** Splits JSON text that was made from outlines into its markers and the text around them. */
  *split(json: string): Generator<string | Marker> {
    let copied = 0;
    for (const { 0: marker, 1: message, 2: number, 3: space, 4: end, index } of json.matchAll(
      this.markers,
    )) {
      yield json.slice(copied, index);
      copied = index + marker.length;
      yield {
        message: Number(message),
        textFrom(tails) {
          const { value, hasSpace, stored } = required(tails[Number(number)], 'tail');
          if (end === ESCAPED_END) return required(stored, 'stored tail');
          return unquoted(hasSpace && !space ? value.replace(/\s/g, '') : value);
        },
      };
    }
    yield json.slice(copied);
  }
}
