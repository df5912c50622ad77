// Extracts a command's output and exit status from the text that Codex wraps around them.

import { fieldsIn } from '../core/fields.js';
import type { CommandOutput } from '../core/view.js';
import { jsonIn } from '../json/lenient.js';
import { textsOf } from '../shared/blocks.js';

const MAX_HEADER_LENGTH = 400;
const HEADER =
  /^(?:(?:Chunk ID:|Wall time|Exit code:|Process |Script |Original token count:|Total output lines:).*\n)+Output:(?:\n|$)/;
const EXIT = /^(?:Process exited with code|Exit code:) (-?\d+)$/m;
const RUNNING = /^Process running with session ID (\w+)/m;
/** Matches the header of a failed script. In code mode, the model runs commands by writing scripts. */
const FAILED_SCRIPT = /^Script (?:failed|terminated)\n/;
const PRINTED_RESULT = /^\{"chunk_id":.*$/gm;

/** Extracts the text from an MCP tool's answer, which Codex passes on as a JSON list of blocks. */
function withoutBlocks(text: string): string {
  const blocks = text.startsWith('[{"type":"text"') && jsonIn(text);
  return Array.isArray(blocks) ? textsOf(blocks).join('\n') : text;
}

/** Returns the exit code of the commands that model-written JavaScript ran: the first non-zero one, or else the first. */
function exitCodeInScript(printed: string): number | undefined {
  const codes = Array.from(
    printed.matchAll(PRINTED_RESULT),
    ([result]) => fieldsIn(jsonIn(result)).exit_code,
  ).filter((code) => typeof code === 'number');
  return codes.find((code) => code !== 0) ?? codes[0];
}

/** Splits a Codex tool result into the command's output and exit status. Undefined if the result is not in that form. */
export function commandOutputIn(output: string): CommandOutput | undefined {
  const header = HEADER.exec(output.slice(0, MAX_HEADER_LENGTH))?.[0];
  if (header === undefined) {
    const { output: text, metadata } = fieldsIn(output.startsWith('{"output":') && jsonIn(output));
    const { exit_code: exitCode } = fieldsIn(metadata);
    return typeof text === 'string' && typeof exitCode === 'number'
      ? { text, exitCode }
      : undefined;
  }
  const text = output.slice(header.length);
  if (header.startsWith('Script '))
    return { text: text.replace(/^\n/, ''), exitCode: exitCodeInScript(text) };
  const digits = EXIT.exec(header)?.[1];
  return {
    text: withoutBlocks(text),
    exitCode: digits === undefined ? undefined : Number(digits),
    running: RUNNING.exec(header)?.[1],
  };
}

export const reportsFailure = (output: string): boolean =>
  FAILED_SCRIPT.test(output) || (commandOutputIn(output)?.exitCode ?? 0) !== 0;
