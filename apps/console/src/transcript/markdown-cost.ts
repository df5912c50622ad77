// Detects text that would freeze the page. The Markdown parser cannot be interrupted, and takes quadratic time
// or worse on some input: 5,000 characters of nested lists take seconds.

const MAX_LENGTH = 20_001;
/** Limits on the characters that can open or close Markdown syntax, in the whole text and in one block. */
const MAX_MARKS = 2500;
const MAX_MARKS_IN_BLOCK = 800;
/** The limit on a table's cells. The parser pads every short row to the width of the first. */
const MAX_TABLE_CELLS = 4000;
/** The limit on characters that the parser scans again: a block for each bracket, and a URL for each character. */
const MAX_RESCANNED = 2_000_000;

const MARK = /[*_~[\]|\n]/g;
const DEEP_NESTING = /^(?:[ \t]*(?:>|[-+*][ \t]|\d+[.)][ \t])){9}|^[ \t]{60,}[-+*\d]/m;
const URL_PATTERN = /(?:www\.|https?:\/\/)\S+/gi;

const countIn = (text: string, pattern: RegExp): number => text.match(pattern)?.length ?? 0;

function isCheapBlock(block: string): boolean {
  if (countIn(block, MARK) > MAX_MARKS_IN_BLOCK) return false;
  if (countIn(block, /]/g) * block.length > MAX_RESCANNED) return false;
  const lines = block.split('\n');
  return lines.length * Math.max(...lines.map((line) => countIn(line, /\|/g))) <= MAX_TABLE_CELLS;
}

export function isCheapToParse(given: string): boolean {
  if (given.length > MAX_LENGTH) return false;
  const text = given.replace(/\r\n?/g, '\n');
  return (
    countIn(text, MARK) <= MAX_MARKS &&
    !DEEP_NESTING.test(text) &&
    [...text.matchAll(URL_PATTERN)].reduce((sum, [{ length }]) => sum + length ** 2, 0) <=
      MAX_RESCANNED &&
    text.split(/\n[ \t]*\n/).every(isCheapBlock)
  );
}
