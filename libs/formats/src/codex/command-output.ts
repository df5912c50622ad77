// What a command printed and how it ended, without the text that Codex puts around that.

import type { CommandOutput } from '../core/view.js';
import { fieldsIn, listIn, stringIn } from '../core/fields.js';
import { jsonIn } from '../json/lenient.js';

const LONGEST_HEADER = 400;
const HEADER =
  /^(?:(?:Chunk ID:|Wall time|Exit code:|Process |Script |Original token count:|Total output lines:).*\n)+Output:(?:\n|$)/;
const EXIT = /^(?:Process exited with code|Exit code:) (-?\d+)$/m;
const RUNNING = /^Process running with session ID (\w+)/m;
/** In code mode the model writes a script, which runs the commands and prints what it likes. */
const FAILED_SCRIPT = /^Script (?:failed|terminated)\n/;
const PRINTED_RESULT = /^\{"chunk_id":.*$/gm;

/** An MCP tool's answer, which Codex passes on as JSON. */
function withoutBlocks(text: string): string {
  const blocks = text.startsWith('[{"type":"text"') && jsonIn(text);
  if (!Array.isArray(blocks)) return text;
  return listIn(blocks)
    .flatMap((block) => stringIn(fieldsIn(block).text) ?? [])
    .join('\n');
}

/** A script shows how its commands ended only if it prints their whole results. Of several, the first failure counts. */
function exitCodeInScript(printed: string): number | undefined {
  const codes = Array.from(
    printed.matchAll(PRINTED_RESULT),
    ([result]) => fieldsIn(jsonIn(result)).exit_code,
  ).filter((code) => typeof code === 'number');
  return codes.find((code) => code !== 0) ?? codes[0];
}

/** Undefined for an output that Codex has not wrapped. */
export function commandOutputIn(output: string): CommandOutput | undefined {
  const header = HEADER.exec(output.slice(0, LONGEST_HEADER))?.[0];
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
