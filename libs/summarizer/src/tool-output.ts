// What a tool said, without the wrapping that its harness put around it.

import { commandOutputIn, type CommandOutput } from '#formats';

export type ToolOutput = CommandOutput;

const LONGEST_HEADER = 400;
const IN_BACKGROUND = /^Command running in background with ID: (\w+)/;
/** Claude Code's report on a command in the background. */
const REPORT = /^<(?:retrieval_)?status>/;
const REPORTED_EXIT = /<exit_code>(-?\d+)</;
const REPORT_TAG = /<(\w*status|task_id|task_type|exit_code|timestamp)>[^<]*<\/\1>/g;
const STREAM_TAG = /<\/?(?:output|stdout|stderr)>/g;
const REFUSAL = /^<tool_use_error>(.*)<\/tool_use_error>$/s;

const numberIn = (text: string, pattern: RegExp): number | undefined => {
  const digits = pattern.exec(text)?.[1];
  return digits === undefined ? undefined : Number(digits);
};

export function unwrapped(output: string): ToolOutput {
  const command = commandOutputIn(output);
  if (command) return command;
  const start = output.slice(0, LONGEST_HEADER);
  if (REPORT.test(start)) {
    const text = output.replace(REPORT_TAG, '').replace(STREAM_TAG, '').trim();
    return { text, exitCode: numberIn(start, REPORTED_EXIT) };
  }
  const refusal = REFUSAL.exec(output)?.[1];
  if (refusal !== undefined) return { text: `Error: ${refusal}` };
  const running = IN_BACKGROUND.exec(start)?.[1];
  return running === undefined ? { text: output } : { text: '', running };
}
