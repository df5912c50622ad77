// Reads the requests that Claude Code sent to the model.

import { expect } from '@jest/globals';

export const blocksOf = ({ content }) =>
  typeof content === 'string' ? [{ type: 'text', text: content }] : content;

/** Returns the words that a test put in «», as `role: words`, without the text that Claude Code adds. */
export const said = ({ messages }) =>
  messages.flatMap((message) =>
    [...JSON.stringify(message.content).matchAll(/«(.*?)»/g)].map(
      ([, words]) => `${message.role}: ${words}`,
    ),
  );

/** Returns the messages as a provider's prompt cache compares them, which ignores `cache_control`. */
const prefixOf = ({ messages }) =>
  messages.map((message) => [
    message.role,
    blocksOf(message).map((block) => ({ ...block, cache_control: undefined })),
  ]);

export function expectToExtend(later, earlier) {
  expect(prefixOf(later).slice(0, earlier.messages.length)).toEqual(prefixOf(earlier));
}
