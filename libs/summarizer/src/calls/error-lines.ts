// Picks the lines of a command's output that explain its failure.

import { cutMiddle, stripColors } from '../text.js';

const SEARCHED_LENGTH = 400;

/** Patterns for a line in which a compiler, a linter, a test runner or a runtime reports an error. */
const DIAGNOSTICS = [
  /^\s*[\w./@\\-]+(?:\(\d+,\d+\)|:\d+(?::\d+)?):? (?:- )?(?:fatal )?error\b/,
  /^\s*(?:E {3})?(?:[\w.]*(?:Error|Exception)(?: \[\w+\])?|error(?:\[\w+\])?|fatal|panic): /,
  /^\s*(?:FAIL(?:ED)? |--- FAIL|[×✗✖] |npm (?:ERR!|error) )/,
  /^[\s=]*(?:Tests?:? +|(?:\d+ \w+, ){0,4})[1-9]\d* (?:failed|failing|failures?|errors?)\b/,
];
const ERROR_WORD = /error|exception|fail|fatal|panic|denied|not found|no such|cannot/i;
const EXIT_STATUS = /^(?:(?:command|process) exited with|exit) code:? -?\d+$/i;
/** Matches lines that explain nothing: separators, npm's echo of a script, and stack frames. */
const FILLER = /^[^\p{L}\p{N}]*$|^> |^\s+at /u;
const FOLDERS = /^\s*[\w./@-]{1,300}\/(?=[\w.-]{1,100}[(:]\d)/;

export const linesOf = (output: string): string[] =>
  stripColors(output)
    .split(/[\r\n\u2028\u2029]+/)
    .filter((line) => line.trim() !== '');

export const isDiagnostic = (line: string): boolean =>
  DIAGNOSTICS.some((pattern) => pattern.test(line.slice(0, SEARCHED_LENGTH)));

/** The indexes of a failed command's output lines, most worth quoting first: the first error is usually the cause. */
function rankLines(lines: readonly string[]): Set<number> {
  const where = (test: (line: string) => boolean): number[] =>
    lines.flatMap((line, at) => (test(line.slice(0, SEARCHED_LENGTH)) ? at : []));
  const content = where((line) => !FILLER.test(line) && !EXIT_STATUS.test(line));
  const errors = where((line) => !FILLER.test(line) && ERROR_WORD.test(line));
  const diagnostics = where(isDiagnostic);
  const first = [
    diagnostics[0] ?? errors[0] ?? content[0] ?? 0,
    errors.at(-1),
    ...where((line) => EXIT_STATUS.test(line)).slice(-1),
    diagnostics.at(-1),
    content[0],
    content.at(-1),
  ].filter((at) => at !== undefined);
  return new Set([
    ...first,
    ...diagnostics,
    ...(diagnostics.length > 0 ? errors : [...errors, ...content]),
  ]);
}

/** Shortens a line, first by dropping the folders from a diagnostic's path, which matter less than its message. */
const shortened = (line: string, length: number): string =>
  cutMiddle(line.length > length ? line.replace(FOLDERS, '…/') : line, length);

/** Returns all lines of an error output if they fit in `length` characters, or else the most informative ones. */
export function errorLines(output: string, length: number): string[] {
  const lines = linesOf(output).map((line) => line.trimEnd());
  if (lines.reduce((sum, line) => sum + line.length, 0) <= length)
    return lines.map((line) => line.toWellFormed());

  const chosen = new Map<number, string>();
  const seen = new Set<string>();
  const longest = lines.length === 1 ? length : Math.max(length / 2, Math.min(length, 200));
  let left = length;
  for (const at of rankLines(lines)) {
    const line = shortened(lines[at] ?? '', longest);
    if (seen.has(line) || (line.length > left && chosen.size > 0)) continue;
    seen.add(line);
    chosen.set(at, line);
    left -= line.length;
  }
  return [...chosen]
    .sort(([a], [b]) => a - b)
    .map(([at, line]) =>
      at === 0 || chosen.has(at - 1) || line.startsWith('…') ? line : `… ${line.trimStart()}`,
    );
}
