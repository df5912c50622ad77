// Reads a command line that is still being typed. Nothing in it is expanded or run.

/** Matches one piece of a word: a quoted string (perhaps unclosed), an escaped character, or a plain character. */
const PIECE = /'([^']*)'?|"((?:\\[^]|[^"\\])*)"?|\\([^]?)|[^\s'"\\]/g;
const WORD = new RegExp(`(?:${PIECE.source})+`, 'g');

export const unquoted = (word: string): string =>
  word.replace(
    PIECE,
    (piece, single?: string, double?: string, escaped?: string) =>
      single ?? double?.replace(/\\([$`"\\])/g, '$1') ?? escaped ?? piece,
  );

/** Splits a line into words, keeping quotes. `current` is the word at the cursor, and is empty after a space. */
export function wordsOf(line: string): { earlier: string[]; current: string } {
  const matches = [...line.matchAll(WORD)];
  const last = matches.at(-1);
  const isAtEnd = last !== undefined && last.index + last[0].length === line.length;
  const earlier = matches.map(([word]) => word);
  return { current: isAtEnd ? (earlier.pop() ?? '') : '', earlier };
}

/** Escapes text for insertion after `before`, which may end with an opening quote. Bash adds the closing quote. */
export function quotedForBash(text: string, before: string): string {
  if (before.endsWith("'")) return text.replaceAll("'", "'\\''");
  if (before.endsWith('"')) return text.replace(/[$`"\\]/g, '\\$&').replaceAll('!', '"\\!"');
  return text.replace(/[^\w./:@=,+%\u{80}-\u{10ffff}-]/gu, '\\$&');
}
