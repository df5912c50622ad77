// Relates a text with JSON escapes to the text that it stands for. A backslash that starts no escape stands for itself.

import { joined, type Span } from '#json';
import type { Edit } from './edits.js';

const SHORT_ESCAPES = new Map(
  Object.entries({ '"': '"', '\\': '\\', '/': '/', b: '\b', f: '\f', n: '\n', r: '\r', t: '\t' }),
);
const UNICODE_ESCAPE = /u[\da-fA-F]{4}/y;

/** Steps through the escapes of a text, in order. */
class Escapes {
  /** The current escape. After the last one, both are Infinity. */
  start = 0;
  end = 0;

  constructor(private readonly text: string) {
    this.next();
  }

  next(): void {
    const { text } = this;
    for (let at = text.indexOf('\\', this.end); at !== -1; at = text.indexOf('\\', at + 1)) {
      UNICODE_ESCAPE.lastIndex = at + 1;
      const isShort = SHORT_ESCAPES.has(text.charAt(at + 1));
      if (!isShort && !UNICODE_ESCAPE.test(text)) continue;
      this.start = at;
      this.end = at + (isShort ? 2 : 6);
      return;
    }
    this.start = this.end = Infinity;
  }

  get character(): string {
    return (
      SHORT_ESCAPES.get(this.text.charAt(this.start + 1)) ??
      String.fromCharCode(parseInt(this.text.slice(this.start + 2, this.end), 16))
    );
  }
}

function* unescapedPieces(text: string): Generator<string> {
  let at = 0;
  const escape = new Escapes(text);
  while (escape.start < Infinity) {
    yield text.slice(at, escape.start) + escape.character;
    at = escape.end;
    escape.next();
  }
  yield text.slice(at);
}

export const unescaped = (text: string): string => joined(unescapedPieces(text));

/** Converts sorted edits of `unescaped(text)` to edits of `text`. */
export function escapedEdits(text: string, edits: readonly Edit[]): Edit[] {
  const escape = new Escapes(text);
  let extra = 0;
  function positionOf(at: number): number {
    while (escape.start < at + extra) {
      extra += escape.end - escape.start - 1;
      escape.next();
    }
    return at + extra;
  }
  return edits.map((edit) => ({
    ...edit,
    start: positionOf(edit.start),
    end: positionOf(edit.end),
    text: /["\\]/.test(edit.text) ? JSON.stringify(edit.text).slice(1, -1) : edit.text,
  }));
}

/** Keeps those of some sorted spans that neither start nor end in the middle of an escape. */
export function betweenEscapes(text: string, spans: readonly Span[]): Span[] {
  const escape = new Escapes(text);
  function isBetween(at: number): boolean {
    while (escape.end <= at) escape.next();
    return at <= escape.start;
  }
  return spans.filter(({ start, end }) => isBetween(start) && isBetween(end));
}
