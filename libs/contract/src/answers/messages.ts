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
    parent: entryId.describe('The entry that the messages were appended after.'),
    entries: strings,
    skipped: strings.describe(
      'The `meta` ids of the messages that were skipped, because the path has them already.',
    ),
    tokens: count,
    landed: strings.describe(
      'The ids of merge jobs that were waiting, and that this append let finish.',
    ),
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
    parent: entryId.describe('The entry that the change of state was appended after.'),
    state: asSent.describe(
      "The branch's new state. After a patch, it is null for a token without the scope `read`.",
    ),
    ...policyWork,
  }),
  Context: z.object({
    ...read,
    versionTime,
    state: asSent
      .optional()
      .describe(
        'The state at the head. It is left out only if it has not changed since the version `since`.',
      ),
    tokens: count,
    openToolCalls: z.array(openCall),
    keep: count
      .optional()
      .describe(
        'With `since`, the number of messages to keep from the start of the earlier context. `messages` follow them.',
      ),
    system: asSent
      .optional()
      .describe('The system prompt, if there is one and `for` is `anthropic`.'),
    tools: asSent.optional().describe('The tool definitions, if there are any and `for` is set.'),
    messages: z.array(asSent),
    entries: strings.describe(
      `${parallel} With \`for\`: the first that it was made from, or e0 for the state.`,
    ),
    formats: strings.describe(parallel),
    repairs: z
      .array(z.object({ kind: z.string(), entry: entryId.nullable(), detail: z.string() }))
      .describe(
        'The changes that `for` and `maxTokens` made to the context. It is empty without them.',
      ),
  }),
};
