// Extracts a command's output and exit status from the text that Claude Code wraps around them.

import type { CommandOutput, ProcessEnding } from '../core/view.js';

const MAX_HEADER_LENGTH = 400;
const IN_BACKGROUND =
  /^(?:Command running in background with ID:|Async agent launched.*\nagentId:) (\w+)/;
/** Matches the start of Claude Code's status report on a background command. */
const REPORT = /^<(?:retrieval_)?status>/;
const REPORTED_EXIT = /<exit_code>(-?\d+)</;
const REPORT_TAG = /<(\w*status|task_id|task_type|exit_code|timestamp)>[^<]*<\/\1>/g;
const STREAM_TAG = /<\/?(?:output|stdout|stderr)>/g;
const REFUSAL = /^<tool_use_error>(.*)<\/tool_use_error>$/s;
/** Matches the preview that Claude Code shows when it has saved a long output to a file. */
const PREVIEW = /^<persisted-output>\n[^]{0,600}?\nPreview.*\n([^]*)<\/persisted-output>$/;
/** Matches the start of the notes for the model that Claude Code appends to a tool's output. */
const NOTES = /\n(?:<system-reminder>|agentId: \w+ \()/;
const LAST_NOTE = /(?:<\/system-reminder>|<\/usage>|if needed\))\s*$/;

function withoutNotes(output: string): string {
  const start = LAST_NOTE.test(output.slice(-MAX_HEADER_LENGTH)) ? output.search(NOTES) : -1;
  return start === -1 ? output : output.slice(0, start).trimEnd();
}

export function commandOutputIn(whole: string): CommandOutput | undefined {
  const running = IN_BACKGROUND.exec(whole.slice(0, MAX_HEADER_LENGTH))?.[1];
  if (running !== undefined) return { text: '', running };
  const output = withoutNotes(whole).replace(PREVIEW, '$1');
  const start = output.slice(0, MAX_HEADER_LENGTH);
  if (REPORT.test(start)) {
    const text = output.replace(REPORT_TAG, '').replace(STREAM_TAG, '').trim();
    const digits = REPORTED_EXIT.exec(start)?.[1];
    const hasEnded = /<status>(?:completed|failed|killed)</.test(start);
    return { text, exitCode: digits === undefined ? undefined : Number(digits), hasEnded };
  }
  const refusal = REFUSAL.exec(output)?.[1];
  if (refusal !== undefined) return { text: `Error: ${refusal}` };

  return output === whole ? undefined : { text: output };
}

export function processEndingsIn(text: string): ProcessEnding[] {
  return text
    .split('<task-notification>')
    .slice(1)
    .flatMap((notice) => {
      const [process, status, summary = '', report] = [
        'task-id',
        'status',
        'summary',
        'result',
      ].map((tag) => notice.split(`<${tag}>`, 2)[1]?.split(`</${tag}>`, 1)[0]);
      if (process === undefined || status === undefined || status === 'running') return [];
      const digits = /exit code (-?\d+)\)?$/.exec(summary)?.[1];
      const output = {
        text: report ?? summary,
        exitCode: digits === undefined ? undefined : Number(digits),
      };
      return { process, output, isError: status === 'failed' };
    });
}
