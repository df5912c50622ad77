// What a transcript holds that the next agent needs, and how much of it a text still has.

import { stripVTControlCharacters } from 'node:util';
import { estimateText, textOf } from '#formats';
import { longestThatFits } from '#summarizer';

const ARGUMENT_CHARACTERS = 100;
/** A path in a list of files, far from the tool's name, does not tell of a call. */
const NAME_WITHIN = 60;
const ERROR_CHARACTERS = 120;
const NAMES_A_FAULT = /error|exception|fatal|fail|denied|not found|no such/i;
const FILE_IN_A_COMMAND = /(?<![\w:/.@~-])[\w.@~-]*(?:\/[\w.@-]+)+\.[a-z]\w*/g;

/** Its words alone, so that neither quoting nor JSON's escapes decide a match. */
const wordsOf = (text) =>
  stripVTControlCharacters(text)
    .replace(/\\[nrt]/g, ' ')
    .replace(/[^\p{L}\p{N}]+/gu, ' ')
    .trim();

function argumentsOf({ input }) {
  const found = [];
  try {
    JSON.parse(input, (name, value) => {
      if (typeof value === 'string') found.push({ name, value });
      return value;
    });
  } catch {
    found.push({ name: 'command', value: input });
  }
  return found;
}

function marksOfCall(call) {
  const first = argumentsOf(call).find(({ value }) => wordsOf(value) !== '');
  return [wordsOf(call.name), wordsOf(first?.value ?? '').slice(0, ARGUMENT_CHARACTERS)];
}

/** A traceback and a test run both end with their verdict. */
function marksOfError(output) {
  const lines = output
    .replace(/<\/?tool_use_error>/g, '')
    .split(/[\r\n]+/)
    .filter((line) => wordsOf(line) !== '');
  const line = lines.findLast((text) => NAMES_A_FAULT.test(text)) ?? lines.at(-1);
  return line === undefined ? [] : [[wordsOf(line).slice(0, ERROR_CHARACTERS)]];
}

const pathsOf = (call) =>
  argumentsOf(call).flatMap(({ name, value }) => {
    if (/(?:path|file_?name)$/i.test(name)) return [value];
    return /^(?:command|cmd)$/.test(name) ? (value.match(FILE_IN_A_COMMAND) ?? []) : [];
  });

const distinct = (facts) => [...new Map(facts.map((marks) => [marks.join('\n'), marks])).values()];

/** Each fact is a list of marks: the words to find, after the tool's name if it is a call. */
export function factsIn(messages, failed) {
  const calls = messages
    .flatMap(({ parts, aborted }) => (aborted ? [] : parts))
    .filter(({ type }) => type === 'call');
  const paths = calls.flatMap(pathsOf).map(wordsOf);
  return {
    failedCalls: distinct(failed.map(({ call }) => marksOfCall(call))),
    errorTexts: distinct(failed.flatMap(({ output }) => marksOfError(output))),
    filePaths: distinct(paths.filter(Boolean).map((path) => [path])),
  };
}

function holds(words, marks) {
  const [mark, name = ''] = marks.toReversed();
  if (mark === '') return words.includes(name);
  for (let at = words.indexOf(mark); at !== -1; at = words.indexOf(mark, at + 1)) {
    if (words.slice(Math.max(0, at - name.length - NAME_WITHIN), at).includes(name)) return true;
  }
  return false;
}

export function countKept(facts, text) {
  const words = wordsOf(text);
  return facts.filter((marks) => holds(words, marks)).length;
}

export const plainText = (messages) => messages.map(({ parts }) => textOf(parts)).join('\n');

/** The baseline: the transcript's end, to the last token of the budget. */
export function lastWithin(text, tokens) {
  const endOf = (length) => text.slice(text.length - length);
  const fits = (length) => estimateText(endOf(length)) <= tokens;
  return endOf(longestThatFits(text.length, fits, tokens));
}
