// The parser's time grows by the square of some things in a text, or worse, and it cannot be interrupted.
// 5,000 characters of nested lists take it seconds.

const MAX_LENGTH = 20_001;
/** What can open or close something, in the whole text and in one block of it. */
const MAX_MARKS = 2500;
const MAX_MARKS_IN_BLOCK = 800;
/** A short row of a table is filled up to the width of its first. */
const MAX_TABLE_CELLS = 4000;
/** Characters that are read again: a block's for each bracket, and an address's for each of its own. */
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
