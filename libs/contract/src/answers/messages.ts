import { z } from 'zod';
import {
  asSent,
  count,
  entryId,
  openCall,
  policyWork,
  read,
  strings,
  versionTime,
  written,
} from './common.js';
import { rewind } from './effects.js';

const entries = strings.describe('The id of the entry of each of `messages`.');
const formats = strings.describe('The format of each of `messages`.');

export const messageAnswers = {
  Appended: z.object({
    ...written,
    versionTime,
    parent: entryId.describe('The entry that the messages were appended after.'),
    entries: strings,
    skipped: strings.describe('The `meta` ids of messages that were on the path already.'),
    tokens: count,
    landed: strings.describe('The waiting merge jobs that this append allowed to finish.'),
    ...rewind.partial().shape,
    ...policyWork,
  }),
  Messages: z.object({
    ...read,
    messages: z.array(asSent),
    entries,
    formats,
    meta: z.array(asSent).describe('The `meta` of each of `messages`, or null.'),
  }),
  StateWritten: z.object({
    ...written,
    parent: entryId.describe('The entry that the change of state was appended after.'),
    state: asSent.describe('The new state. After a patch, null if the token may not read.'),
    ...policyWork,
  }),
  Context: z.object({
    ...read,
    versionTime,
    state: asSent.optional().describe('The state. Left out only if unchanged since `since`.'),
    tokens: count,
    openToolCalls: z.array(openCall),
    keep: count
      .optional()
      .describe("With `since`, how many of the earlier context's first messages still apply."),
    system: asSent.optional().describe('The system prompt, if any, when `for` is `anthropic`.'),
    tools: asSent.optional().describe('The tool definitions, if there are any and `for` is set.'),
    messages: z.array(asSent),
    entries: strings.describe(
      'The entry of each of `messages`. With `for`, the first entry that the message was made from, or e0 for the state.',
    ),
    formats,
    repairs: z
      .array(z.object({ kind: z.string(), entry: entryId.nullable(), detail: z.string() }))
      .describe('The changes that `for` and `maxTokens` made to the context, if any.'),
  }),
};
