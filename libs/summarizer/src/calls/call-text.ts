// Formats a tool call as one readable line.

import { isFields, jsonIn, membersIn, type CallPart } from '#formats';
import { cutMiddle, maxPieceLength } from '../text.js';
import { fieldsOf, stringsIn } from './arguments.js';
import { parseShell } from './shell/syntax.js';

const MAX_LINE = 1200;
/** The number of characters kept of a here-document or a quoted inline script. */
const MAX_SCRIPT = 160;
const MIN_VALUE = 60;
/** Arguments that only control how a call is run or displayed. They are left out of the line. */
const IGNORED_ARGUMENT = /^(?:timeout(?:_ms)?|yield_time_ms|max_output_tokens|task_progress)$/;
const INLINE_SCRIPT = /( -[ce] )("[^"\\]*(?:\\[^][^"\\]*)*"?|'[^']*'?)/g;

const joinedLines = (text: string, separator = ' '): string =>
  text
    .split(/[\r\n\u2028\u2029]/)
    .map((line) => line.trim())
    .filter(Boolean)
    .join(separator);

/** Shortens a long script to its first lines, skipping imports, which say little about what it does. */
function shortenScript(body: string): string {
  if (body.length <= MAX_SCRIPT) return body;
  const lines = body
    .split('\n')
    .filter((line) => !/^\s{0,40}(?:import |from \S+ import |#!|$)/.test(line));
  return `${joinedLines(lines.join('\n'), '\n').slice(0, MAX_SCRIPT).toWellFormed()}…`;
}

export function commandText(command: string): string {
  let [text, from] = ['', 0];
  const withShortScripts = (piece: string): string =>
    piece.replace(INLINE_SCRIPT, (whole, flag: string, quoted: string) =>
      quoted.length <= 2 * MAX_SCRIPT
        ? whole
        : `${flag}${quoted.charAt(0)}${shortenScript(quoted.slice(1, -1))}${quoted.charAt(0)}`,
    );
  for (const { start, end } of parseShell(command).documents) {
    text += withShortScripts(command.slice(from, start)) + shortenScript(command.slice(start, end));
    from = end;
  }
  text += withShortScripts(command.slice(from));
  const line = cutMiddle(joinedLines(text.replace(/ ?\\\n[ \t]*/g, ' '), ' ⏎ '), MAX_LINE);
  return line.includes('`') ? `\`\` ${line} \`\`` : `\`${line}\``;
}

/** Formats an argument's value. Non-strings keep their JSON text, because parsing would round long numbers. */
function valueText(json: string): string {
  const text = json.startsWith('"') ? String(jsonIn(json)) : undefined;
  if (text === undefined) return joinedLines(json, '');
  return /^[^\s,()"]+$/.test(text) ? text : `"${joinedLines(text)}"`;
}

export function toolText({ name, input }: CallPart): string {
  const json = input.trim();
  if (!json.startsWith('{') || jsonIn(json) === undefined)
    return `${name}(${cutMiddle(joinedLines(json), MAX_LINE)})`;
  const members = [...membersIn(json)]
    .filter(([key]) => !IGNORED_ARGUMENT.test(key))
    .map(([key, value]) => `${joinedLines(key)}: ${valueText(value)}`);
  // The longest values are cut first, so that a long text does not crowd out an id.
  const longest = maxPieceLength(members, MAX_LINE - 3 * members.length, MIN_VALUE);
  return `${name}(${cutMiddle(members.map((member) => cutMiddle(member, longest)).join(', '), MAX_LINE)})`;
}

export const editText = (name: string, paths: readonly string[]): string =>
  `${name}(${cutMiddle(paths.join(', '), MAX_LINE)})`;

/** Formats a question to the user without its options, because the answer repeats the chosen one. */
export function questionText(call: CallPart): string {
  const fields = fieldsOf(call);
  const questions = [fields, fields.questions]
    .flat()
    .filter(isFields)
    .flatMap(({ question }) => stringsIn(question));
  return questions.length === 0
    ? toolText(call)
    : `${call.name}(${cutMiddle(joinedLines(questions.join(' ')), MAX_LINE)})`;
}
