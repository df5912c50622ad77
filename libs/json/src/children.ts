import { closes, closingQuote, COMMA, opens, QUOTE } from './spans.js';

/** Where a value is in a JSON text: from `start` up to but not including `end`. */
export interface Span {
  readonly start: number;
  readonly end: number;
}

/** An element of an array, or a member of an object. A member's span includes its name. */
export interface Child extends Span {
  /** The member's name. Undefined for an element. */
  readonly name: string | undefined;
  readonly value: Span;
}

function trimmed(text: string, start: number, end: number): Span {
  while (start < end && text.charCodeAt(start) <= 0x20) start++;
  while (end > start && text.charCodeAt(end - 1) <= 0x20) end--;
  return { start, end };
}

/** Returns the span of a JSON text's value, without the white space around it. */
export const rootOf = (text: string): Span => trimmed(text, 0, text.length);

function childAt(text: string, span: Span, isMember: boolean): Child {
  const { start, end } = span;
  if (!isMember) return { start, end, name: undefined, value: span };
  const nameEnd = closingQuote(text, start) + 1;
  const name = JSON.parse(text.slice(start, nameEnd)) as string;
  return { start, end, name, value: trimmed(text, text.indexOf(':', nameEnd) + 1, end) };
}

/** Yields the positions of the elements or members of the array or object at `container`. The text must be valid. */
export function* childrenOf(text: string, container: Span): Generator<Child> {
  const isObject = text[container.start] === '{';
  let depth = 0;
  let start = container.start + 1;
  for (let at = container.start; at < container.end; at++) {
    const code = text.charCodeAt(at);
    if (code === QUOTE) {
      at = closingQuote(text, at);
    } else if (opens(code)) {
      depth++;
    } else if (code === COMMA ? depth === 1 : closes(code) && --depth === 0) {
      const span = trimmed(text, start, at);
      if (span.start < span.end) yield childAt(text, span, isObject);
      start = at + 1;
    }
  }
}
