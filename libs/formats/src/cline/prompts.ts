// Splits a user message into the results of the last reply's calls, the user's words and Cline's own notes.

import { textOf, type Part, type ResultPart } from '../core/view.js';
import {
  AUTOMATIC_SUMMARY,
  ENVIRONMENT,
  isFailure,
  resultIn,
  withoutInputTags,
  wordsInOutput,
  wordsInText,
} from './markers.js';

const textIn = (part: Part | undefined): string | undefined =>
  part?.type === 'text' ? part.text : undefined;

/** Returns a result's text without its header. */
export function outputIn({ parts }: ResultPart): string {
  const text = textOf(parts);
  return resultIn(text)?.output ?? text;
}

/** Whether a user message starts with a tool result that has no `[tool] Result:` header, as results with images do. */
function startsWithBareResult(parts: readonly Part[]): boolean {
  const text = textIn(parts[0]);
  return (
    text !== undefined &&
    wordsInText(text) === undefined &&
    parts[1]?.type === 'media' &&
    parts.some((part) => ENVIRONMENT.test(textIn(part) ?? ''))
  );
}

/** Groups each plain-text result into one part, with its header, its output and any images that follow. */
function withTextResults(parts: readonly Part[]): Part[] {
  const gathered: Part[] = [];
  let content: Part[] | undefined;
  let needsOutput = false;
  for (const [at, part] of parts.entries()) {
    const text = textIn(part);
    const header = text === undefined ? undefined : resultIn(text);
    if (header || (at === 0 && startsWithBareResult(parts))) {
      const { tool = '', wasRun = true } = header ?? {};
      content = [part];
      gathered.push({ type: 'result', ids: [], tool, isError: !wasRun, parts: content });
    } else if (
      content &&
      (text === undefined ? part.type === 'media' : needsOutput && !ENVIRONMENT.test(text))
    ) {
      content.push(part);
    } else {
      content = undefined;
      gathered.push(part);
    }
    needsOutput = header?.output === '';
  }
  return gathered;
}

function withWordsAndErrors(part: Part): Part {
  if (part.type === 'text')
    return {
      ...part,
      text: withoutInputTags(part.text),
      said: part.said ?? wordsInText(part.text),
    };
  if (part.type !== 'result') return part;
  const output = outputIn(part);
  return { ...part, isError: part.isError || isFailure(output), said: wordsInOutput(output) };
}

export const promptParts = (parts: readonly Part[]): Part[] =>
  withTextResults(parts).map(withWordsAndErrors);

/** Whether the part is the summary that Cline continues from after its context has filled up. */
export const isAutomaticSummary = (part: Part): part is ResultPart =>
  part.type === 'result' &&
  resultIn(textOf(part.parts))?.tool === 'summarize_task' &&
  AUTOMATIC_SUMMARY.test(outputIn(part));
