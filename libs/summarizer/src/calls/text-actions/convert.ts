// Some agents do not use the API's tool calls: the model writes a command as text, and the next user message has its output.

import { textOf, type Part } from '#formats';
import type { SourceMessage } from '../../summarizer.js';
import { actionIn, type Action } from './actions.js';
import { isFormatError, observationIn, type Observation } from './observations.js';

const isPlainMessage = ({ parts, isSummary }: SourceMessage): boolean =>
  !isSummary && parts.every(({ type }) => type !== 'call' && type !== 'result');

const isReply = (message: SourceMessage): boolean =>
  message.role === 'assistant' && isPlainMessage(message);

const mayBeResult = (message: SourceMessage): boolean =>
  (message.role === 'user' || message.role === 'tool') && isPlainMessage(message);

const textIn = ({ parts }: SourceMessage): string =>
  textOf(parts.filter(({ type }) => type === 'text'));

function withCall(reply: SourceMessage, id: string, { name, input, words }: Action): SourceMessage {
  const said: Part[] = words === '' ? [] : [{ type: 'text', text: words }];
  const others = reply.parts.filter(({ type }) => type !== 'text');
  return {
    ...reply,
    steps: undefined,
    parts: [...others, ...said, { type: 'call', id, name, input }],
  };
}

function asResult(
  message: SourceMessage,
  id: string,
  { text, exitCode, isError = false }: Observation,
): SourceMessage {
  const parts: Part[] = [
    { type: 'text', text: exitCode === undefined ? text : `Exit code ${exitCode}\n${text}` },
  ];
  const result: Part = { type: 'result', ids: [id], isError: isError || Boolean(exitCode), parts };
  return { ...message, role: 'tool', steps: undefined, parts: [result] };
}

/** Whether a user message with no label, tag or exit code is nevertheless a command's output and not a person's words. */
function isBareOutput(text: string, action: Action, marksResults: boolean): boolean {
  if (text.startsWith('diff --git '))
    return marksResults || /\b(?:git diff|submit)\b/.test(action.input);
  return marksResults ? text.trim() === '' : action.isExplicit;
}

/** Turns each command written in a reply's text, and the user message after it, into a tool call and its result. Idempotent. */
export function convertTextActions(messages: readonly SourceMessage[]): SourceMessage[] {
  const turns = messages.flatMap((reply, at) => {
    const next = messages[at + 1];
    if (!isReply(reply) || (next && !mayBeResult(next))) return [];
    const seen = next && observationIn(textIn(next));
    return { at, reply, next, seen, action: actionIn(textIn(reply), seen) };
  });
  const marksResults = turns.some(({ seen, action }) => seen && action);
  // Decide whether a program ran the model's commands. One message that looks like output may have been pasted by a person.
  const isHarness =
    turns.filter(({ seen, action }) => seen && action).length > 1 ||
    turns.some(({ seen }) => seen?.exitCode !== undefined);

  const all = [...messages];
  for (const { at, reply, next, seen, action } of turns) {
    const id = `written-${reply.entry}-${at}`;
    if (!next) {
      if (action?.isLast && (action.isExplicit || (isHarness && action.name === 'bash')))
        all[at] = withCall(reply, id, action);
      continue;
    }
    const text = textIn(next);
    const result =
      seen ?? (action && isBareOutput(text, action, marksResults) ? { text } : undefined);
    if (action && result)
      all.splice(at, 2, withCall(reply, id, action), asResult(next, id, result));
    else if (marksResults && (seen !== undefined || isFormatError(text)))
      all[at + 1] = { ...next, isInjected: true };
  }
  return all;
}
