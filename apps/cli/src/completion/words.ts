// Reads a command line that is still being typed. Nothing in it is expanded or run.

/** A quoted run, which may still be open, an escaped character, or a plain one. */
const PIECE = /'([^']*)'?|"((?:\\[^]|[^"\\])*)"?|\\([^]?)|[^\s'"\\]/g;
const WORD = new RegExp(`(?:${PIECE.source})+`, 'g');

export const unquoted = (word: string): string =>
  word.replace(
    PIECE,
    (piece, single?: string, double?: string, escaped?: string) =>
      single ?? double?.replace(/\\([$`"\\])/g, '$1') ?? escaped ?? piece,
  );

/** The words as they were typed. `current` is the one at the end, which is empty after a space. */
export function wordsOf(line: string): { earlier: string[]; current: string } {
  const matches = [...line.matchAll(WORD)];
  const last = matches.at(-1);
  const isAtEnd = last !== undefined && last.index + last[0].length === line.length;
  const earlier = matches.map(([word]) => word);
  return { current: isAtEnd ? (earlier.pop() ?? '') : '', earlier };
}

/** The text as bash must have it after `before`, which may have opened a quote. Bash closes that itself. */
export function quotedForBash(text: string, before: string): string {
  if (before.endsWith("'")) return text.replaceAll("'", "'\\''");
  if (before.endsWith('"')) return text.replace(/[$`"\\]/g, '\\$&').replaceAll('!', '"\\!"');
  return text.replace(/[^\w./:@=,+%\u{80}-\u{10ffff}-]/gu, '\\$&');
}
