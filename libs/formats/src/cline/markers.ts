// The fixed texts with which Cline and its forks mark the parts of a user message.

export const ENVIRONMENT = /^\s*<environment_details>/;
export const TASK = /^<(task|user_message)>\n/;

/** Matches a result's header, such as `[read_file for 'a.ts'] Result:`. A command in it may span lines. */
const RESULT_HEADER = /^\[([a-z]\w*)(?:[ :][^]*?)?\] Result:/;
const NOT_RUN = [
  /^Tool \[(\w+)\] was not executed because/,
  /^Tool \[(\w+)\b[^]*?\] was interrupted and not executed/,
  /^(?:Skipping tool|Tool was interrupted and not executed)(?: due to [^[\n]*)? \[(\w+)/,
];
const FAILURE = [
  /^(The tool execution failed|The user denied this operation|Error executing )/,
  /^(Command failed with exit code|Command execution was not successful)/,
  /^Command executed in terminal[^\n]*Exit code: -?[1-9]/,
  /^\{"status":"(error|denied)"/,
];

const USER_TAG = /<(task|user_message|feedback|answer)>/g;
const CLINE_TEXT = [
  /^<(hook_context|explicit_instructions|system-reminder)\b/,
  /^\[(TASK RESUMPTION\]|ERROR\]|NOTE\]|Sliding window truncation)/,
  /^(# task_progress|# TODO LIST|\(The user did not provide a new message)/,
];
/** Matches the tool results that contain the user's reply. Only in these does a tag like `<answer>` mark the user's words. */
const REPLY_START =
  /^(<(answer|user_message|feedback)>|The user (provided|has provided|denied|approved|also))/;

export const AUTOMATIC_SUMMARY = /^This session is being continued from a previous conversation/;
export const ACCEPTED_SUMMARY = /^The user has accepted the condensed conversation summary/;

export interface TextResult {
  readonly tool: string;
  /** The text after the header. Empty in older versions, which put the output in the next block. */
  readonly output: string;
  readonly wasRun: boolean;
}

export function resultIn(text: string): TextResult | undefined {
  const [header, tool] = RESULT_HEADER.exec(text) ?? [];
  if (header && tool) return { tool, output: text.slice(header.length).trimStart(), wasRun: true };
  const skipped = NOT_RUN.map((pattern) => pattern.exec(text)?.[1]).find(Boolean);
  return skipped === undefined ? undefined : { tool: skipped, output: text, wasRun: false };
}

/** Removes the tags that Cline's SDK stores around a prompt to record the mode. The model is not sent those tags. */
export const withoutInputTags = (text: string): string =>
  /^\s*<user_(input|command)\b/.test(text)
    ? text.replace(/<\/?user_(input|command)\b[^<>]*>/g, '').trim()
    : text;

export const isFailure = (output: string): boolean => FAILURE.some((start) => start.test(output));

function taggedWords(text: string): string | undefined {
  const words: string[] = [];
  const start = new RegExp(USER_TAG);
  for (let tag; (tag = start.exec(text));) {
    const end = text.indexOf(`</${tag[1] ?? ''}>`, start.lastIndex);
    if (end === -1) break;
    words.push(text.slice(start.lastIndex, end).trim());
    start.lastIndex = end;
  }
  return words.length > 0 ? words.join('\n') : undefined;
}

/** Extracts the user's own words from a text: '' if there are none, or undefined if the whole text is theirs. */
export function wordsInText(text: string): string | undefined {
  if (ENVIRONMENT.test(text) || text.startsWith('<file_content')) return '';
  const isOwn = CLINE_TEXT.some((start) => start.test(text.trimStart()));
  return taggedWords(text) ?? (isOwn ? '' : undefined);
}

/** Extracts the user's own words from a tool's output, such as the answer to a question. */
export const wordsInOutput = (output: string): string | undefined =>
  REPLY_START.test(output) ? taggedWords(output) : undefined;
