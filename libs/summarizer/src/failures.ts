// Tells a tool's failure from its output, and finds the words that say what went wrong.

import { stripVTControlCharacters } from 'node:util';

/** An exit code further in is likely to be part of a file or a page that the tool shows. */
const EDGE = 400;

const STARTS_AS_AN_ERROR = [
  /^(?:[\w.]*(?:Error|Exception)|error|ERROR)(?![\w/-]|\.\w)/,
  /^(?:traceback \(|fatal:|panic:|fail(?:ed|ure)?[: ](?! ?0\b)|uncaught |MCP error |npm (?:ERR!|error)|<tool_use_error>)/i,
  /^E[A-Z]{4,}: /,
  /^\{\s*"error"\s*:\s*(?!null|false|""|\s)/,
  /^[\w./-]+: .{0,200}(?:command not found|No such file or directory|Permission denied)/,
];
const STARTS_WITH_ZERO_EXIT = /^(?:process )?exit(?:ed with)? code:? 0\b/i;
const NON_ZERO_EXIT =
  /\b(?:exit(?:ed)?(?: with)?[ _]?(?:code|status)|return ?code)["':=> ]{1,4}-?[1-9]/i;
const NON_ZERO_EXIT_FIELD = /"(?:exit_?code|exit_?status|return_?code)"\s*:\s*-?[1-9]/i;
const TELLING = /error|exception|fail|fatal|panic|denied|not found|cannot|exit(?:ed)? /i;

const plain = (output: string): string => stripVTControlCharacters(output).trim();

export function looksFailed(output: string): boolean {
  const text = plain(output);
  if (STARTS_WITH_ZERO_EXIT.test(text)) return false;
  const [start, end] = [text.slice(0, EDGE), text.slice(-EDGE)];
  return (
    STARTS_AS_AN_ERROR.some((pattern) => pattern.test(start)) ||
    NON_ZERO_EXIT.test(start) ||
    NON_ZERO_EXIT.test(end) ||
    (text.startsWith('{') && NON_ZERO_EXIT_FIELD.test(text))
  );
}

/** Its start and its end, which is where commands and errors say what they are about. */
export function bothEnds(text: string, length: number): string {
  if (text.length <= length) return text.toWellFormed();
  const start = text.slice(0, Math.ceil(length * 0.6)).replace(/\p{Cs}$/u, '');
  const end = text.slice(-Math.floor(length * 0.4)).replace(/^\p{Cs}/u, '');
  return `${start}…${end}`.toWellFormed();
}

/** An error's own lines: all if they fit, or else the first, the last, and those that name a fault. */
export function errorLines(output: string, length: number): string[] {
  const lines = plain(output)
    .split(/[\r\n\u2028\u2029]+/)
    .filter((line) => line.trim() !== '');
  const isShort = lines.reduce((sum, line) => sum + line.length, 0) <= length;
  const telling = lines.flatMap((line, at) =>
    isShort || TELLING.test(line.slice(0, EDGE)) ? at : [],
  );
  const chosen = new Map<number, string>();
  let left = length;
  for (const at of new Set([
    0,
    telling.at(-1) ?? 0,
    lines.length - 1,
    ...telling,
    ...lines.keys(),
  ])) {
    const whole = lines[at]?.trimEnd() ?? '';
    const line = bothEnds(whole, isShort || lines.length === 1 ? length : length / 2);
    if (line === '' || (line.length > left && chosen.size > 0)) continue;
    chosen.set(at, line);
    left -= line.length;
  }
  return [...chosen]
    .sort(([a], [b]) => a - b)
    .map(([at, line]) => (at === 0 || chosen.has(at - 1) ? line : `… ${line.trimStart()}`));
}
