// Finds a text in other text. A text of several lines is also found with other line ends, indented, or with numbered lines.

import type { Span } from '#json';

/** A line end, or the gap between two strings of a JSON list, since tools report a changed file as a list of lines. */
const LINE_BREAK = /[ \t]{0,64}(?:\r\n?|\n|(?:\\r)?(?:\\n)?",\s{0,64}")/y;
/** What tools put before a line of a file: indentation, its number, or the sign of a diff, a quote or a comment. */
const MARGIN = /[ \t]{0,64}(?:\d{1,9} ?[→\t:|-])?[ \t>#+-]{0,64}/y;
/** The characters that JSON can write with a short escape, or that it must escape. */
// eslint-disable-next-line no-control-regex
const ESCAPABLE = /["\\/\u0000-\u001f]/;
/** A shorter text would be found by chance in the bytes of most images. */
const MIN_ENCODED_BYTES = 4;

function endOf(pattern: RegExp, text: string, at: number): number | undefined {
  pattern.lastIndex = at;
  return pattern.test(text) ? pattern.lastIndex : undefined;
}

/** Returns the characters that base64 has wherever it encodes `bytes`, for each of the three possible offsets. */
const base64FormsOf = (bytes: Buffer): string[] =>
  [0, 1, 2].map((offset) =>
    Buffer.concat([Buffer.alloc(offset), bytes])
      .toString('base64')
      .slice(Math.ceil((offset * 4) / 3), Math.floor(((offset + bytes.length) * 4) / 3)),
  );

const longestOf = (texts: readonly string[]): string =>
  texts.reduce((longest, text) => (text.length > longest.length ? text : longest), '');

export class Matcher {
  private readonly firstLine: string;
  private readonly laterLines: readonly string[];
  /** The blank lines at the start and at the end of the text. A match includes them if they are there. */
  private readonly before: string = '';
  private readonly after: string = '';
  /** Any JSON that holds the text has one of these literally, unless `unicodeEscape` matches. */
  private readonly clues: readonly string[];
  private readonly unicodeEscape: RegExp;
  /** Whether to look for the text in base64 and in lists of bytes. */
  readonly seeksEncoded: boolean;
  /** Whether the text can match the punctuation or the escapes of JSON, and not only what is inside one value. */
  readonly matchesSyntax: boolean;

  constructor(
    readonly text: string,
    readonly numberInNames: number,
  ) {
    if (text === '') throw new RangeError('The text to erase is empty.');
    const isBlank = text.trim() === '';
    if (!isBlank) {
      this.before = /^\s*[\r\n]/.exec(text)?.[0] ?? '';
      this.after = /[\r\n]\s*$/.exec(text.slice(text.trimEnd().length))?.[0] ?? '';
    }
    const core = text.slice(this.before.length, text.length - this.after.length);
    const [first = '', ...later] = isBlank ? [text] : core.split(/\r\n?|\n/);
    this.firstLine = later.length > 0 ? first.replace(/(?<![ \t])[ \t]+$/, '') : first;
    this.laterLines = later.map((line) => line.replace(/^[ \t]+|(?<![ \t])[ \t]+$/g, ''));
    this.matchesSyntax = later.length > 0 || /["\\,:[\]{}]|^\s|\s$/.test(text);

    const clue = longestOf([this.firstLine, ...this.laterLines].join('\n').split(ESCAPABLE));
    const bytes = Buffer.from(clue);
    this.seeksEncoded = bytes.length >= MIN_ENCODED_BYTES;
    // JSON may escape the slashes of base64.
    const inBase64 = base64FormsOf(bytes).map((form) => longestOf(form.split('/')));
    this.clues = this.seeksEncoded ? [clue, ...inBase64, bytes.join()] : [clue];
    // In nested JSON, the letters of an escape can be escaped too.
    const units = new Set(`${this.clues.join('')}u0123456789abcdefABCDEF`.split(''));
    const codes = [...units].map((unit) => unit.charCodeAt(0).toString(16).padStart(4, '0'));
    this.unicodeEscape = new RegExp(`u(?:${codes.join('|')})`, 'i');
  }

  /** A quick test. False means that `text` does not hold the text under any escaping or encoding that is looked for. */
  mayBeIn(text: string): boolean {
    return (
      this.clues.some((clue) => text.includes(clue)) ||
      (text.includes('\\u') && this.unicodeEscape.test(text))
    );
  }

  /** Yields the literal matches in `text`, which do not overlap. */
  *matchesIn(text: string): Generator<Span, void> {
    const { firstLine, before, after } = this;
    let done = 0;
    for (let at = text.indexOf(firstLine); at !== -1; at = text.indexOf(firstLine, at)) {
      const end = this.endOfLaterLines(text, at + firstLine.length);
      if (end === undefined) {
        at++;
        continue;
      }
      const hasBefore = at - before.length >= done && text.endsWith(before, at);
      done = text.startsWith(after, end) ? end + after.length : end;
      yield { start: hasBefore ? at - before.length : at, end: done };
      at = done;
    }
  }

  private endOfLaterLines(text: string, from: number): number | undefined {
    let at = from;
    for (const line of this.laterLines) {
      const start = endOf(LINE_BREAK, text, at);
      if (start === undefined) return undefined;
      const margin = endOf(MARGIN, text, start) ?? start;
      const offset = text.slice(start, margin + line.length).lastIndexOf(line);
      if (offset === -1) return undefined;
      at = start + offset + line.length;
    }
    return at;
  }
}
