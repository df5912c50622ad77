// What a command printed and how it ended, without the text that Claude Code puts around that.

import type { CommandOutput } from '../core/view.js';

const LONGEST_HEADER = 400;
const IN_BACKGROUND = /^Command running in background with ID: (\w+)/;
/** Claude Code's report on a command in the background. */
const REPORT = /^<(?:retrieval_)?status>/;
const REPORTED_EXIT = /<exit_code>(-?\d+)</;
const REPORT_TAG = /<(\w*status|task_id|task_type|exit_code|timestamp)>[^<]*<\/\1>/g;
const STREAM_TAG = /<\/?(?:output|stdout|stderr)>/g;
const REFUSAL = /^<tool_use_error>(.*)<\/tool_use_error>$/s;
/** Notes for the model, which follow a tool's own output. */
const NOTES = /\n(?:<system-reminder>|agentId: \w+ \()/;
const LAST_NOTE = /(?:<\/system-reminder>|<\/usage>|if needed\))\s*$/;

function withoutNotes(output: string): string {
  const start = LAST_NOTE.test(output.slice(-LONGEST_HEADER)) ? output.search(NOTES) : -1;
  return start === -1 ? output : output.slice(0, start).trimEnd();
}

export function commandOutputIn(whole: string): CommandOutput | undefined {
  const output = withoutNotes(whole);
  const start = output.slice(0, LONGEST_HEADER);
  if (REPORT.test(start)) {
    const text = output.replace(REPORT_TAG, '').replace(STREAM_TAG, '').trim();
    const digits = REPORTED_EXIT.exec(start)?.[1];
    return { text, exitCode: digits === undefined ? undefined : Number(digits) };
  }
  const refusal = REFUSAL.exec(output)?.[1];
  if (refusal !== undefined) return { text: `Error: ${refusal}` };
  const running = IN_BACKGROUND.exec(start)?.[1];
  if (running !== undefined) return { text: '', running };
  return output === whole ? undefined : { text: output };
}
