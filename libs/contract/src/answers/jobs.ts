import { z } from 'zod';
import { actor, count, entryId, openCall, page, strings, time, written } from './common.js';

export const job = z.object({
  id: z.string(),
  kind: z.enum(['merge', 'compaction', 'notes', 'digest']),
  automatic: z.boolean().describe("The session's policy asked for it."),
  status: z.enum(['pending', 'running', 'waiting', 'done', 'failed', 'cancelled']),
  ...written,
  strategy: z.enum(['summarize', 'verbatim']),
  sources: strings.describe('The entries that the sources were pinned to.'),
  sourceRefs: strings.describe('The sources as they were typed.'),
  preview: z.boolean(),
  summary: z.string().nullable(),
  summarizer: z.string().nullable().describe('`extractive`, `caller`, or `PROVIDER/MODEL`.'),
  model: z.string().nullable(),
  usage: z
    .object({ inputTokens: count, outputTokens: count, calls: count })
    .nullable()
    .describe('Also of a job that failed, and of attempts that another merge overtook.'),
  checks: z
    .object({
      rejected: strings.describe(
        'Why each rejected answer was rejected, such as `refusal`, `echo`, `loop`, `unrelated` or `unsupported`. More may be added.',
      ),
      removedClaims: count.describe(
        'Claims that were taken out, because the record lacks a path, name or number in them.',
      ),
    })
    .nullable()
    .describe("What the checks did to a model's prose. Null if nothing was checked."),
  blockedByDataRules: strings.describe(
    "The session's data rules that kept a model from writing it.",
  ),
  tokensBefore: count.nullable().describe('What a merge covers. Otherwise, the context.'),
  tokensAfter: count.nullable().describe('The summary. Of a compaction, the context.'),
  droppedCitations: strings.describe('Entries that the model cited, but that are not covered.'),
  progress: z
    .number()
    .nullable()
    .describe('The share that has been read, when that takes several calls.'),
  through: entryId.nullable().describe('Of a compaction: the last entry that it stands for.'),
  checkpoint: z.string().nullable().describe('Of notes.'),
  nothingNew: z.boolean(),
  covers: strings.describe('The original entries that the merge brings.'),
  leftOut: strings.describe('New, but not brought: half a tool exchange, or opaque.'),
  entries: strings.describe('What landed on the target.'),
  before: entryId.nullable().describe('Restore to this to undo it.'),
  cancelledEffects: strings.describe('The unclaimed effects of the sources that it has archived.'),
  waitingFor: z.array(openCall),
  stateDifferences: z.array(z.object({ source: z.string(), fields: strings })),
  error: z.object({ code: z.string(), detail: z.string() }).nullable(),
  attempts: count,
  requestedBy: actor,
  requestedAt: time,
  updatedAt: time,
});

export const jobAnswers = {
  Job: job,
  JobPage: page(job),
};
