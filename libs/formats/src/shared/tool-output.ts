// Views of tool output that does not pair with calls one to one, as providers require.

import { textOf, type MessageView, type Part, type ResultPart } from '../core/view.js';

const SEE_LAST = 'The output of this call is part of the result of the last call in this turn.';

/**
 * Output that answers no call. Providers take it only as a user's message. For everything else it
 * stays a tool's, so that it is not mistaken for a prompt.
 */
export const outputWithoutCall = (parts: readonly Part[]): MessageView => ({
  role: 'tool',
  parts,
  steps: [{ role: 'user', parts }],
});

/** One output for several calls. Only the last call gets it, so that a model is not sent it many times. */
export const sharedResults = (
  ids: readonly string[],
  parts: readonly Part[],
  isError = false,
): ResultPart[] =>
  ids.map((id, at) =>
    at === ids.length - 1
      ? { type: 'result', ids: [id], isError, parts }
      : { type: 'result', ids: [id], isError: false, parts: [{ type: 'text', text: SEE_LAST }] },
  );

/** A reply that holds its own results. A step in the role `user` is output that answers no call. */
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

/** No part for a value that is not a string, or is blank. */
export const textParts = (text: unknown, type: 'text' | 'reasoning' = 'text'): Part[] =>
  typeof text === 'string' && text.trim() !== '' ? [{ type, text }] : [];
