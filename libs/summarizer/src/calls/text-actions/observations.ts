// Parses the user messages in which an agent's runtime returns the output of a command that the model wrote as text.

import { isFields, jsonIn } from '#formats';

export interface Observation {
  readonly text: string;
  readonly exitCode?: number;
  readonly isError?: boolean;
  /** The file that is open in the agent's built-in editor, which SWE-agent reports after each command. */
  readonly openFile?: string;
  /** Set when the agent runs a reply's Python code blocks as well as its shell blocks. */
  readonly runsAllBlocks?: boolean;
}

const EDGE = 600;
const LABEL =
  /^(?:\**(?:observation(?: \d+)?|execution result(?: of \[[^\]\n]*\])?|(?:tool|command|code|execution) (?:output|result|response))\**:\**|\[(?:observation|tool result)\])\s*/i;
const WRAPPER =
  /^<(observation|output|result|stdout|tool_(?:response|result|output)|function_results?|execution_results?)>/;
const EXIT_AT_START =
  /^(?:<(?:return|exit)_?code>\s*(-?\d+)\s*<\/\w+>|\[?(?:(?:command|process) (?:exited|finished|failed) with )?(?:exit|return)[ _]?(?:code|status)[:=]? ?(-?\d+)\]?(?: \([\w ]+\))?\.?(?=\r?\n|$))\s*(?:(?:code )?output: ?\n?)?/i;
const EXIT_AT_END = /\[(?:the )?command (?:finished|completed) with exit code (-?\d+)\.?\]$/i;
const STREAM_TAG = /<\/?(?:output(?:_head|_tail)?|stdout|stderr|elided_chars)>\n?/g;
/** Matches a warning that the output was too long. The agent's runtime adds it, so it is not part of the output. */
const WARNING = /^<warning>[^]{0,2000}?<\/warning>/;
const TIMED_OUT = /^(?:the )?(?:last )?(?:command|execution)\b[^]*?\btimed out\b/i;
/** Matches the open file, working directory and shell prompt that SWE-agent appends to each command's output. */
const FOOTER = /(?:\(Open file: ([^\n]*)\)\s*)?(?:\(Current directory: [^\n]*\)\s*)?bash-\$$/;
export const REJECTED_EDIT = /^Your proposed edit has introduced/;
const FORMAT_ERROR =
  /\b(?:exactly one (?:action|command|(?:bash |code )*block)|(?:not|incorrectly) formatted|(?:invalid|wrong) format|format(?:ting)? error|(?:could not|couldn't|failed to|unable to) parse|no (?:action|command|code block)s? (?:was |were )?found)/i;

/** Whether a message is the agent's runtime complaining that it found no valid command in the model's reply. */
export const isFormatError = (text: string): boolean => FORMAT_ERROR.test(text.slice(0, EDGE));

const withoutTags = (text: string): string =>
  text.replace(WARNING, '').replace(STREAM_TAG, '').trim();

function withExitCode(text: string): Observation | undefined {
  const [header, tagged, plain] = EXIT_AT_START.exec(text.slice(0, EDGE)) ?? [];
  if (header !== undefined) {
    const runsAllBlocks = /^exitcode:/.test(header);
    return {
      text: withoutTags(text.slice(header.length)),
      exitCode: Number(tagged ?? plain),
      runsAllBlocks,
    };
  }
  const [footer, digits] = EXIT_AT_END.exec(text.slice(-EDGE)) ?? [];
  if (footer) return { text: text.slice(0, -footer.length).trim(), exitCode: Number(digits) };
  const json = text.startsWith('{') && jsonIn(text);
  if (!isFields(json)) return undefined;
  const exitCode = json.returncode ?? json.exit_code;
  const streams = [json.output, json.stdout, json.stderr].filter(
    (stream) => typeof stream === 'string',
  );
  return typeof exitCode === 'number' ? { text: streams.join('\n').trim(), exitCode } : undefined;
}

/** Parses a user message as a command's output. Returns undefined if no label, tag or exit code marks it as output. */
export function observationIn(message: string): Observation | undefined {
  const whole = message.trim();
  const [opening, tag] = WRAPPER.exec(whole) ?? [];
  const inner = opening
    ? whole
        .slice(opening.length)
        .replace(`</${tag ?? ''}>`, '')
        .trim()
    : whole.replace(LABEL, '');
  const [footer, openFile] = FOOTER.exec(inner.slice(-EDGE)) ?? [];
  const text = footer ? inner.slice(0, -footer.length).trim() : inner;

  const exited = withExitCode(text);
  if (exited) return exited;
  const isMarked = text !== whole;
  if ((isMarked || text.includes('</command>')) && TIMED_OUT.test(text)) {
    const printed = /<output>([^]*)/.exec(text)?.[1]?.split('</output>')[0];
    return {
      text: printed === undefined ? text : `The command timed out.\n${printed.trim()}`.trim(),
      isError: true,
    };
  }
  return isMarked ? { text, isError: REJECTED_EDIT.test(text), openFile } : undefined;
}
