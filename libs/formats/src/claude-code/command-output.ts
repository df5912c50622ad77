// What a command printed and how it ended, without the text that Claude Code puts around that.

import type { CommandOutput } from '../core/codec.js';

const LONGEST_HEADER = 400;
const IN_BACKGROUND = /^Command running in background with ID: (\w+)/;
/** Claude Code's report on a command in the background. */
const REPORT = /^<(?:retrieval_)?status>/;
const REPORTED_EXIT = /<exit_code>(-?\d+)</;
const REPORT_TAG = /<(\w*status|task_id|task_type|exit_code|timestamp)>[^<]*<\/\1>/g;
const STREAM_TAG = /<\/?(?:output|stdout|stderr)>/g;
const REFUSAL = /^<tool_use_error>(.*)<\/tool_use_error>$/s;

export function commandOutputIn(output: string): CommandOutput | undefined {
  const start = output.slice(0, LONGEST_HEADER);
  if (REPORT.test(start)) {
    const text = output.replace(REPORT_TAG, '').replace(STREAM_TAG, '').trim();
    const digits = REPORTED_EXIT.exec(start)?.[1];
    return { text, exitCode: digits === undefined ? undefined : Number(digits) };
  }
  const refusal = REFUSAL.exec(output)?.[1];
  if (refusal !== undefined) return { text: `Error: ${refusal}` };
  const running = IN_BACKGROUND.exec(start)?.[1];
  return running === undefined ? undefined : { text: '', running };
}
