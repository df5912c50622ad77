import { z } from 'zod';
import { briefing } from './checkpoints.js';
import { asSent, count, entryId, openCall, strings, written } from './common.js';
import { activeAt, sessionSummary } from './sessions.js';

const resumed = z.object({
  session: z.string(),
  title: z.string().nullable(),
  ...written,
  activeAt,
  closed: z.boolean(),
  dataRules: sessionSummary.shape.dataRules,
  unmerged: z
    .array(z.object({ branch: z.string(), head: entryId, movedAt: z.string() }))
    .describe('Up to 10 other branches with work that this branch lacks, latest first.'),
  unmergedWork: z
    .string()
    .nullable()
    .describe(
      "A summary of the `unmerged` branches' work, if the budget has room. It is also at the end of `digest`.",
    ),
  kind: z.enum(['whole', 'digest']),
  tokens: count.describe('The size of the context or digest, unmerged work and briefing.'),
  state: asSent.optional(),
  messages: z.array(asSent).optional(),
  entries: strings.optional(),
  formats: strings.optional(),
  openToolCalls: z.array(openCall).optional(),
  digest: z.string().optional(),
  summarizer: z.string().optional(),
  briefing: briefing.nullable().describe('The briefing of the latest checkpoint that has notes.'),
});

export const resumeAnswers = {
  ResumedSession: resumed,
  Resume: z.object({
    items: z.array(resumed).describe('The sessions, most recently active first.'),
    tokens: count,
    omitted: strings.describe('The keys of the sessions that did not fit in `maxTokens`.'),
  }),
};
