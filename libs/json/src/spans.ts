// Finds the elements and members of a JSON text without parsing them. A round trip through JSON.parse rounds large
// integers, reformats numbers and reorders integer-like keys, and each of those breaks a prompt cache. Nothing here
// validates: on malformed text the results are meaningless, but every scan terminates.

export const QUOTE = 0x22;
export const BACKSLASH = 0x5c;
export const COMMA = 0x2c;

const PIECES_PER_RUN = 10_000;

export const opens = (code: number): boolean => code === 0x5b || code === 0x7b;
export const closes = (code: number): boolean => code === 0x5d || code === 0x7d;

export function closingQuote(text: string, openingQuote: number): number {
  let at = text.indexOf('"', openingQuote + 1);
  while (at !== -1) {
    let backslashes = 0;
    while (text.charCodeAt(at - backslashes - 1) === BACKSLASH) backslashes++;
    if (backslashes % 2 === 0) return at;
    at = text.indexOf('"', at + 1);
  }
  return text.length;
}

/** Yields the original text of each element of an array, or of each `"name": value` pair of an object. */
export function* elementsOf(container: string): Generator<string> {
  let depth = 0;
  let start = 0;
  for (let at = 0; at < container.length; at++) {
    const code = container.charCodeAt(at);
    if (code === QUOTE) {
      at = closingQuote(container, at);
    } else if (opens(code)) {
      if (++depth === 1) start = at + 1;
    } else if (code === COMMA ? depth === 1 : closes(code) && --depth === 0) {
      const element = container.slice(start, at).trim();
      if (element !== '') yield element;
      start = at + 1;
    }
  }
}

/** Yields an object's keys with the original text of their values, including any duplicates. */
export function* eachMemberOf(object: string): Generator<[name: string, value: string]> {
  for (const member of elementsOf(object)) {
    const nameEnd = closingQuote(member, 0) + 1;
    const value = member.slice(member.indexOf(':', nameEnd) + 1).trim();
    yield [JSON.parse(member.slice(0, nameEnd)) as string, value];
  }
}

/** Maps an object's keys to the original text of their values. As in JSON.parse, the last duplicate wins. */
export const membersOf = (object: string): Map<string, string> => new Map(eachMemberOf(object));

export function nestsDeeperThan(text: string, limit: number): boolean {
  let depth = 0;
  for (let at = 0; at < text.length; at++) {
    const code = text.charCodeAt(at);
    if (code === QUOTE) at = closingQuote(text, at);
    else if (closes(code)) depth--;
    else if (opens(code) && ++depth > limit) return true;
  }
  return false;
}

export function hasMoreElementsThan(container: string, limit: number): boolean {
  if (container.length <= limit) return false;
  const elements = elementsOf(container);
  for (let count = 0; count <= limit; count++) if (elements.next().done) return false;
  return true;
}

/** Joins pieces as they come. A list of millions of short strings would take several times the memory of their text. */
export function joined(pieces: Iterable<string>, separator = ''): string {
  const runs: string[] = [];
  let run: string[] = [];
  for (const piece of pieces) {
    if (run.length === PIECES_PER_RUN) {
      runs.push(run.join(separator));
      run = [];
    }
    run.push(piece);
  }
  return [...runs, run.join(separator)].join(separator);
}

function* piecesBetweenSpaces(text: string): Generator<string> {
  let start = 0;
  for (let at = 0; at < text.length; at++) {
    const code = text.charCodeAt(at);
    if (code === QUOTE) {
      at = closingQuote(text, at);
    } else if (code <= 0x20) {
      if (at > start) yield text.slice(start, at);
      start = at + 1;
    }
  }
  yield text.slice(start);
}

/** Removes the white space between a JSON text's tokens, and changes nothing else. */
export const compact = (text: string): string => joined(piecesBetweenSpaces(text));
