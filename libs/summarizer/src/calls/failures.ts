// Tells a tool's failure from its output, where no flag does.

import {
  commandOutputOf,
  textOf,
  type CallPart,
  type CommandOutput,
  type ResultPart,
} from '#formats';
import { commandOf, showsFiles } from './calls.js';
import { isDiagnostic, linesOf, plain } from './error-lines.js';

/** An exit code further in is likely to be part of a file or a page that the tool shows. */
const EDGE = 400;

const STARTS_AS_AN_ERROR = [
  /^(?:(?:\w+\.)*(?:[A-Z]\w*)?(?:Error|Exception)|error|ERROR)(?![\w/-]|\.\w)/,
  /^(?:traceback \(|fatal:|panic:|fail(?:ed|ure)?[: ](?! ?0\b)|uncaught |MCP error |npm (?:ERR!|error)|<tool_use_error>)/i,
  /^E[A-Z]{4,}: /,
  /^\{\s*"error"\s*:\s*(?!null|false|""|\s)/,
  /^[\w./-]+: .{0,200}(?:command not found|No such file or directory|Permission denied)/,
  /^(?:\w+_\w+(?: verification)? failed\b|patch rejected|unsupported call:)/,
  /^[\w ]{1,40} (?:rejected|blocked|denied) (?:this|the) (?:action|call|command|request)\b/,
];
const STARTS_WITH_ZERO_EXIT = /^(?:process )?exit(?:ed with)? code:? 0\b/i;
const NON_ZERO_EXIT =
  /\b(?:exit(?:ed)?(?: with)?[ _]?(?:code|status)|return ?code)["':=> ]{1,4}-?[1-9]/i;
const NON_ZERO_EXIT_FIELD = /"(?:exit_?code|exit_?status|return_?code)"\s*:\s*-?[1-9]/i;
/** A command whose errors go into a pipe ends as the pipe's last part does, which is well. */
const HIDES_ITS_EXIT = /2>&1 ?\|(?!\|)|\|&|\|\| ?true\b/;

function saysSo(output: string, call: CallPart | undefined): boolean {
  const text = plain(output);
  if (STARTS_WITH_ZERO_EXIT.test(text)) return false;
  const [start, end] = [text.slice(0, EDGE), text.slice(-EDGE)];
  if (STARTS_AS_AN_ERROR.some((pattern) => pattern.test(start))) return true;
  if (call && showsFiles(call)) return false;
  return (
    NON_ZERO_EXIT.test(start) ||
    NON_ZERO_EXIT.test(end) ||
    (text.startsWith('{') && NON_ZERO_EXIT_FIELD.test(text))
  );
}

export function looksFailed(
  { text, exitCode, running }: CommandOutput,
  call: CallPart | undefined,
): boolean {
  if (exitCode === undefined ? running === undefined && saysSo(text, call) : exitCode !== 0)
    return true;
  return (
    call !== undefined && HIDES_ITS_EXIT.test(commandOf(call)) && linesOf(text).some(isDiagnostic)
  );
}

/** For one result by itself. A ledger also follows a process through the calls that poll it. */
export const hasFailed = ({ isError, parts }: ResultPart, call: CallPart | undefined): boolean =>
  isError || looksFailed(commandOutputOf(textOf(parts)), call);
