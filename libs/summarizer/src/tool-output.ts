// What a tool said, without the wrapping that its harness put around it.

import { isFields } from '#formats';

export interface ToolOutput {
  readonly text: string;
  /** Where the wrapping gives one. It outweighs whatever the text seems to say. */
  readonly exitCode?: number;
  /** The id of the process, if that has not ended. */
  readonly running?: string;
}

const LONGEST_HEADER = 400;
const CODEX_HEADER =
  /^(?:(?:Chunk ID:|Wall time:|Exit code:|Process |Original token count:|Total output lines:).*\n)+Output:(?:\n|$)/;
const CODEX_EXIT = /^(?:Process exited with code|Exit code:) (-?\d+)$/m;
const CODEX_RUNNING = /^Process running with session ID (\w+)/m;
const IN_BACKGROUND = /^Command running in background with ID: (\w+)/;
/** Claude Code's report on a command in the background. */
const REPORT = /^<(?:retrieval_)?status>/;
const REPORTED_EXIT = /<exit_code>(-?\d+)</;
const REPORT_TAG = /<(\w*status|task_id|task_type|exit_code|timestamp)>[^<]*<\/\1>/g;
const STREAM_TAG = /<\/?(?:output|stdout|stderr)>/g;
const REFUSAL = /^<tool_use_error>(.*)<\/tool_use_error>$/s;

function parsed(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

/** An MCP tool's answer, which Codex passes on as JSON. */
function withoutBlocks(text: string): string {
  const blocks = text.startsWith('[{"type":"text"') && parsed(text);
  if (!Array.isArray(blocks)) return text;
  return blocks
    .flatMap((block) => (isFields(block) && typeof block.text === 'string' ? block.text : []))
    .join('\n');
}

const numberIn = (text: string, pattern: RegExp): number | undefined => {
  const digits = pattern.exec(text)?.[1];
  return digits === undefined ? undefined : Number(digits);
};

export function unwrapped(output: string): ToolOutput {
  const start = output.slice(0, LONGEST_HEADER);
  const header = CODEX_HEADER.exec(start)?.[0];
  if (header !== undefined) {
    return {
      text: withoutBlocks(output.slice(header.length)),
      exitCode: numberIn(header, CODEX_EXIT),
      running: CODEX_RUNNING.exec(header)?.[1],
    };
  }
  if (REPORT.test(start)) {
    const text = output.replace(REPORT_TAG, '').replace(STREAM_TAG, '').trim();
    return { text, exitCode: numberIn(start, REPORTED_EXIT) };
  }
  const fields = output.startsWith('{"output":') && parsed(output);
  if (isFields(fields) && typeof fields.output === 'string' && isFields(fields.metadata)) {
    const { exit_code: exitCode } = fields.metadata;
    if (typeof exitCode === 'number') return { text: fields.output, exitCode };
  }
  const refusal = REFUSAL.exec(output)?.[1];
  if (refusal !== undefined) return { text: `Error: ${refusal}` };
  const running = IN_BACKGROUND.exec(start)?.[1];
  return running === undefined ? { text: output } : { text: '', running };
}
