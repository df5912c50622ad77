// What Claude Code sent to the model.

import { expect } from '@jest/globals';

export const blocksOf = ({ content }) =>
  typeof content === 'string' ? [{ type: 'text', text: content }] : content;

/** The words that a test put in «», in order, as `role: words`. Claude Code adds much of its own. */
export const said = ({ messages }) =>
  messages.flatMap((message) =>
    [...JSON.stringify(message.content).matchAll(/«(.*?)»/g)].map(
      ([, words]) => `${message.role}: ${words}`,
    ),
  );

/** As a provider compares a prefix. */
const prefixOf = ({ messages }) =>
  messages.map((message) => [
    message.role,
    blocksOf(message).map((block) => ({ ...block, cache_control: undefined })),
  ]);

export function expectToExtend(later, earlier) {
  expect(prefixOf(later).slice(0, earlier.messages.length)).toEqual(prefixOf(earlier));
}
