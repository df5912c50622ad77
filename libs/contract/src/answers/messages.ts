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

const parallel = 'One for each of `messages`.';

export const messageAnswers = {
  Appended: z.object({
    ...written,
    versionTime,
    parent: entryId.describe('The entry that the messages were put after.'),
    entries: strings,
    skipped: strings.describe('The `meta` ids that were on the path already.'),
    tokens: count,
    landed: strings.describe('The jobs of waiting merges that have now landed.'),
    ...rewind.partial().shape,
    ...policyWork,
  }),
  Messages: z.object({
    ...read,
    messages: z.array(asSent),
    entries: strings.describe(parallel),
    formats: strings.describe(parallel),
    meta: z.array(asSent).describe(parallel),
  }),
  StateWritten: z.object({
    ...written,
    parent: entryId.describe('The entry that the change was put after.'),
    state: asSent.describe('After a patch, null for a token that may not read.'),
    ...policyWork,
  }),
  Context: z.object({
    ...read,
    versionTime,
    state: asSent.optional().describe('Left out only when it is as it was at `since`.'),
    tokens: count,
    openToolCalls: z.array(openCall),
    keep: count.optional().describe('With `since`: how many of the earlier messages still stand.'),
    system: asSent.optional().describe('With `for=anthropic`, if there is a system prompt.'),
    tools: asSent.optional().describe('With `for`, if there are any.'),
    messages: z.array(asSent),
    entries: strings.describe(
      `${parallel} With \`for\`: the first that it was made from, or e0 for the state.`,
    ),
    formats: strings.describe(parallel),
    repairs: z
      .array(z.object({ kind: z.string(), entry: entryId.nullable(), detail: z.string() }))
      .describe('What `for` and `maxTokens` changed. Without them, nothing.'),
  }),
};
