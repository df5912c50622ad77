// The parser's time grows by the square of some things in a text, or worse, and it cannot be interrupted.
// 5,000 characters of nested lists take it seconds.

const LONGEST = 20_001;
/** What can open or close something, in the whole text and in one block of it. */
const MOST_MARKS = 2500;
const MOST_MARKS_IN_BLOCK = 800;
/** A short row of a table is filled up to the width of its first. */
const MOST_CELLS = 4000;
/** Characters that are read again: a block's for each bracket, and an address's for each of its own. */
const MOST_REREAD = 2_000_000;

const MARK = /[*_~[\]|\n]/g;
const DEEP_NESTING = /^(?:[ \t]*(?:>|[-+*][ \t]|\d+[.)][ \t])){9}|^[ \t]{60,}[-+*\d]/m;
const ADDRESS = /(?:www\.|https?:\/\/)\S+/gi;

const countIn = (text: string, pattern: RegExp): number => text.match(pattern)?.length ?? 0;

function isCheapBlock(block: string): boolean {
  if (countIn(block, MARK) > MOST_MARKS_IN_BLOCK) return false;
  if (countIn(block, /]/g) * block.length > MOST_REREAD) return false;
  const lines = block.split('\n');
  return lines.length * Math.max(...lines.map((line) => countIn(line, /\|/g))) <= MOST_CELLS;
}

export function isCheapToParse(given: string): boolean {
  if (given.length > LONGEST) return false;
  const text = given.replace(/\r\n?/g, '\n');
  return (
    countIn(text, MARK) <= MOST_MARKS &&
    !DEEP_NESTING.test(text) &&
    [...text.matchAll(ADDRESS)].reduce((sum, [{ length }]) => sum + length ** 2, 0) <=
      MOST_REREAD &&
    text.split(/\n[ \t]*\n/).every(isCheapBlock)
  );
}
