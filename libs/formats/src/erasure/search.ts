// Finds the edits that erase a text from JSON: in strings, names and numbers, and in JSON that is nested in strings.

import { closingQuote, syntaxErrorIn, type Span } from '#json';
import { ERASED } from '../core/structure.js';
import { applied, erasing, erasingMatch, merged, numbered, type Edit } from './edits.js';
import { editOfBase64, editOfByteList, type Search } from './encoded.js';
import { betweenEscapes, escapedEdits, unescaped } from './escapes.js';
import type { Matcher } from './matcher.js';

/** What is replaced: each match, each string or number that has one, or all strings and numbers. */
export type Reach = 'matches' | 'values' | 'everything';

/** How many layers of escaping or encoding are undone. Usual escaping at this depth has 65,535 backslashes for a quote. */
const MAX_DEPTH = 16;
/** A string with more matches is erased as a whole, to limit memory. */
const MAX_MATCHES = 2_000_000;
const NUMBER = /-?\d[\d.eE+-]*/y;
const COLON_NEXT = /\s*:/y;

const isJson = (text: string): boolean =>
  /^\s*["[{]/.test(text) && syntaxErrorIn(text) === undefined;

const wholeOf = (text: string): Edit => erasing({ start: 0, end: text.length });

function editsOfMatches(text: string, matches: Iterable<Span>): Edit[] {
  const edits: Edit[] = [];
  for (const match of matches) {
    const edit = erasingMatch(text, match);
    if (edit && edits.push(edit) > MAX_MATCHES) return [wholeOf(text)];
  }
  return edits;
}

/** Finds the edits for plain text, which may be JSON, have pieces of JSON in it, or be base64. */
export function editsInText(text: string, matcher: Matcher, depth = 0): Edit[] {
  if (!matcher.mayBeIn(text)) return [];
  const goesDeeper = depth < MAX_DEPTH;
  if (goesDeeper && isJson(text)) return editsInJson(text, matcher, 'matches', depth + 1);
  const deeper: Search = (inner) => editsInText(inner, matcher, depth + 1);
  const edits = editsOfMatches(text, matcher.matchesIn(text));
  const encoded = goesDeeper && matcher.seeksEncoded && editOfBase64(text, matcher, deeper);
  if (encoded) edits.push(encoded);
  const plain = goesDeeper && text.includes('\\') ? unescaped(text) : text;
  if (plain.length === text.length) return merged(edits);
  return merged(edits.concat(escapedEdits(text, deeper(plain))));
}

/** The name of a member, and the range of the list of edits that changes it. */
interface Name extends Span {
  readonly firstEdit: number;
  readonly endOfEdits: number;
}

/** One pass over the tokens of a valid JSON text. */
class JsonSearch {
  readonly edits: Edit[] = [];
  /** The names so far of each object that is still open. */
  private readonly objects: Name[][] = [];
  /** The matches in the JSON text itself, which may reach over several tokens, as `"password": "x"` does. */
  private readonly literalMatches: Iterator<Span, void>;
  private literalMatch: Span | undefined;

  constructor(
    private readonly json: string,
    private readonly matcher: Matcher,
    private readonly reach: Reach,
    private readonly depth: number,
  ) {
    this.literalMatches = matcher.matchesIn(matcher.matchesSyntax ? json : '');
    this.nextLiteralMatch();
    for (let at = 0; at < json.length;) at = this.readToken(at);
  }

  private readonly inText: Search = (text) => editsInText(text, this.matcher, this.depth);

  /** Returns the position after the token. */
  private readToken(at: number): number {
    const first = this.json.charAt(at);
    if (first === '"') return this.readString(at);
    if (first === '-' || (first >= '0' && first <= '9')) return this.readNumber(at);
    if (first === '{') this.objects.push([]);
    else if (first === '}') this.keepApart(this.objects.pop() ?? []);
    else if (first === '[' && this.matcher.seeksEncoded && this.reach === 'matches') {
      const edit = editOfByteList(this.json, at, this.matcher, this.inText);
      if (edit) this.edits.push(edit);
      return edit?.end ?? at + 1;
    }
    return at + 1;
  }

  private readString(quote: number): number {
    const [start, end] = [quote + 1, closingQuote(this.json, quote)];
    const firstEdit = this.edits.length;
    for (const edit of this.editsOfValue({ start, end }))
      this.edits.push({ ...edit, start: start + edit.start, end: start + edit.end });
    COLON_NEXT.lastIndex = end + 1;
    if (COLON_NEXT.test(this.json))
      this.objects.at(-1)?.push({ start, end, firstEdit, endOfEdits: this.edits.length });
    return end + 1;
  }

  private readNumber(start: number): number {
    NUMBER.lastIndex = start;
    const [number = '-'] = NUMBER.exec(this.json) ?? [];
    const end = start + number.length;
    const edits = this.editsOfValue({ start, end });
    if (edits.length > 0) this.edits.push({ start, end, text: `"${applied(number, edits)}"` });
    return end;
  }

  /** Finds the edits for a number, or for the inside of a string. Their positions count from the start of `span`. */
  private editsOfValue(span: Span): Edit[] {
    const raw = this.json.slice(span.start, span.end);
    if (this.reach === 'everything') return editsOfMatches(raw, raw === '' ? [] : [wholeOf(raw)]);
    const literal = this.literalMatchesIn(span);
    let edits = this.matcher.mayBeIn(raw)
      ? escapedEdits(raw, this.inText(JSON.parse(`"${raw}"`) as string))
      : [];
    // A match inside the string was judged above, with any nested JSON, unless the text was given with its escapes.
    if (literal.length > 0) {
      const isJudged = ({ start, end }: Span): boolean =>
        start >= 0 && end <= raw.length && !raw.slice(start, end).includes('\\');
      const others = literal
        .filter((match) => !isJudged(match))
        .map(({ start, end }) => ({ start: Math.max(start, 0), end: Math.min(end, raw.length) }));
      edits = this.withLiteral(raw, edits, editsOfMatches(raw, betweenEscapes(raw, others)));
    }
    return this.reach === 'values' && edits.length > 0 ? [wholeOf(raw)] : edits;
  }

  /** Adds edits of a string's escaped form. If they would break the JSON that the string holds, its values are erased. */
  private withLiteral(raw: string, edits: Edit[], literal: readonly Edit[]): Edit[] {
    if (literal.length === 0) return edits;
    const all = merged(edits.concat(literal));
    if (!isJson(unescaped(raw)) || isJson(unescaped(applied(raw, all)))) return all;
    if (edits.length > 0) return edits;
    const inner = new JsonSearch(unescaped(raw), this.matcher, 'everything', this.depth);
    return escapedEdits(raw, inner.edits);
  }

  private literalMatchesIn({ start, end }: Span): Span[] {
    const found: Span[] = [];
    while (this.literalMatch && this.literalMatch.start < end) {
      const match = this.literalMatch;
      if (match.end > start && start < end && found.length <= MAX_MATCHES)
        found.push({ start: match.start - start, end: match.end - start });
      if (match.end > end) break;
      this.nextLiteralMatch();
    }
    return found;
  }

  private nextLiteralMatch(): void {
    this.literalMatch = this.literalMatches.next().value ?? undefined;
  }

  /** Numbers the marker in each changed name that would equal another name of its object. */
  private keepApart(names: readonly Name[]): void {
    const changed = names.filter((name) => name.firstEdit < name.endOfEdits);
    if (changed.length === 0) return;
    const textOf = (name: Name): string =>
      unescaped(applied(this.json, this.edits.slice(name.firstEdit, name.endOfEdits), name));
    const taken = new Set(names.filter((name) => name.firstEdit === name.endOfEdits).map(textOf));
    const { numberInNames } = this.matcher;
    let number = numberInNames;
    for (const name of changed) {
      const at = name.endOfEdits - 1;
      const edit = this.edits[at];
      const numberAs = (given: number): void => {
        if (edit)
          this.edits[at] = { ...edit, text: edit.text.replace(ERASED, '') + numbered(given) };
      };
      if (numberInNames > 1) numberAs(numberInNames);
      while (edit && taken.has(textOf(name))) numberAs(++number);
      taken.add(textOf(name));
    }
  }
}

/**
 * Returns the edits that erase the matcher's text from valid JSON, in order of position. Each stays inside one JSON
 * token or one list of bytes, so the edited JSON is still valid.
 */
export const editsInJson = (json: string, matcher: Matcher, reach: Reach, depth = 0): Edit[] =>
  matcher.mayBeIn(json) ? new JsonSearch(json, matcher, reach, depth).edits : [];
