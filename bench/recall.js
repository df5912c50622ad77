// What a transcript holds that the next agent needs, and how much of it a text still has.

import { stripVTControlCharacters } from 'node:util';
import { estimateText, textOf } from '#formats';
import { longestThatFits, toolExchanges } from '#summarizer';

const ARGUMENT_CHARACTERS = 60;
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
  const lines = output.split(/[\r\n]+/).filter((line) => wordsOf(line) !== '');
  const line = lines.findLast((text) => NAMES_A_FAULT.test(text)) ?? lines.at(-1);
  return line === undefined ? [] : [[wordsOf(line).slice(0, ERROR_CHARACTERS)]];
}

const pathsOf = (call) =>
  argumentsOf(call).flatMap(({ name, value }) => {
    if (/(?:path|file_?name)$/i.test(name)) return [value];
    return name === 'command' ? (value.match(FILE_IN_A_COMMAND) ?? []) : [];
  });

const distinct = (facts) => [...new Map(facts.map((marks) => [marks.join('\n'), marks])).values()];

/** Each fact is a list of marks, which a text must all have. */
export function factsIn(messages) {
  const exchanges = toolExchanges(messages).filter(({ call }) => call);
  const failed = exchanges.filter((exchange) => exchange.failed);
  const paths = exchanges.flatMap(({ call }) => pathsOf(call)).map(wordsOf);
  return {
    failedCalls: distinct(failed.map(({ call }) => marksOfCall(call))),
    errorTexts: distinct(failed.flatMap(({ output }) => marksOfError(output))),
    filePaths: distinct(paths.filter(Boolean).map((path) => [path])),
  };
}

export function countKept(facts, text) {
  const words = wordsOf(text);
  return facts.filter((marks) => marks.every((mark) => words.includes(mark))).length;
}

export const plainText = (messages) => messages.map(({ parts }) => textOf(parts)).join('\n');

/** The baseline: the transcript's end, to the last token of the budget. */
export function lastWithin(text, tokens) {
  const endOf = (length) => text.slice(text.length - length);
  const fits = (length) => estimateText(endOf(length)) <= tokens;
  return endOf(longestThatFits(text.length, fits, tokens));
}
