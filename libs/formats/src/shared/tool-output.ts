// Builds views for tool output that lacks the one-to-one pairing with calls that providers require.

import { textOf, type MessageView, type Part, type ResultPart } from '../core/view.js';

const SEE_LAST_RESULT =
  'The output of this call is part of the result of the last call in this turn.';

/**
 * The view of output that answers no call. Providers accept it only as a user message, but everywhere else it
 * keeps the role `tool`, so that it is not mistaken for a prompt.
 */
export const outputWithoutCall = (parts: readonly Part[]): MessageView => ({
  role: 'tool',
  parts,
  steps: [{ role: 'user', parts }],
});

/** Makes a result for each of several calls that share one output. Only the last result carries the output. */
export const sharedResults = (
  ids: readonly string[],
  parts: readonly Part[],
  isError = false,
): ResultPart[] =>
  ids.map((id, at) =>
    at === ids.length - 1
      ? { type: 'result', ids: [id], isError, parts }
      : {
          type: 'result',
          ids: [id],
          isError: false,
          parts: [{ type: 'text', text: SEE_LAST_RESULT }],
        },
  );

/** Splits parts into an assistant message and a tool message with the results. Either message may be empty. */
export const replyAndResults = (parts: readonly Part[]): MessageView[] => [
  { role: 'assistant', parts: parts.filter(({ type }) => type !== 'result') },
  { role: 'tool', parts: parts.filter(({ type }) => type === 'result') },
];

/** Combines assistant messages and tool results into one reply. A `user` message here is tool output that has no call. */
export function replyInSteps(given: readonly MessageView[]): MessageView {
  const steps = given.filter(({ parts }) => parts.length > 0);
  const parts = steps.flatMap((step): readonly Part[] =>
    step.role === 'user'
      ? [{ type: 'other', name: 'output', text: textOf(step.parts) }]
      : step.parts,
  );
  const isPlain = steps.every(({ role }) => role === 'assistant');
  return { role: 'assistant', parts, steps: isPlain ? undefined : steps };
}

/** Wraps a string in a part. Returns [] if the value is blank or not a string. */
export const textParts = (text: unknown, type: 'text' | 'reasoning' = 'text'): Part[] =>
  typeof text === 'string' && text.trim() !== '' ? [{ type, text }] : [];
