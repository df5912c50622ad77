import { z } from 'zod';
import { branch } from './branches.js';
import { checkpoint } from './checkpoints.js';
import { actor, asSent, count, entryId, page, read, revision, strings, time } from './common.js';

const entryKind = z.enum(['root', 'message', 'state', 'merge', 'compaction']);

const writtenAt = time
  .optional()
  .describe("Of an imported message: its own time. `time` is the import's.");

export const entry = z.object({
  id: entryId,
  parent: entryId.nullable(),
  kind: entryKind,
  branch: z.string().describe('The branch that it was written on.'),
  actor,
  time,
  writtenAt,
  revision,
  format: z.string().nullable(),
  message: asSent.describe('The message. Of a merge or a compaction, the one with the summary.'),
  meta: asSent,
  preview: z.string().describe('The start of the message as plain text, on one line.'),
  role: z.string().nullable(),
  tokens: count.describe('The size of the context that ends here.'),
  messages: z.array(asSent).optional().describe('Of a merge or a compaction: all its messages.'),
  resumes: entryId
    .optional()
    .describe("On a line of a tool's log: the earlier entry that the conversation goes on from."),
  through: entryId.optional().describe('Of a compaction: the last entry that it stands for.'),
  state: z.object({ mode: z.enum(['patch', 'replace']), value: asSent }).optional(),
  job: z.string().optional().describe('The job that wrote it.'),
  covers: strings.optional().describe('Of a summary: the original entries that it stands for.'),
  origin: z
    .object({ entry: entryId, branch: z.string(), actor, time })
    .optional()
    .describe('Of a verbatim copy: where the message was first written.'),
  usage: asSent.optional(),
  seen: count.optional(),
});

export const entryPreview = entry.pick({ id: true, kind: true, role: true, preview: true });
export const stateChange = z.object({ field: z.string(), from: asSent, to: asSent });
const author = z.object({ actor, branch: z.string() });

const blamed = entryPreview.omit({ id: true }).extend({
  entry: entryId,
  ...author.shape,
  time,
  original: entryId.describe('Where it was first written, by `actor` on `branch` at `time`.'),
  broughtBy: z
    .object({ job: z.string(), requestedBy: actor, branch: z.string() })
    .nullable()
    .describe('The merge or compaction that put it on this path.'),
  summarizes: z
    .array(author.extend({ entries: strings }))
    .describe(
      'Of a summary: the messages that it stands for, at any remove, by who wrote them where.',
    ),
});

const diffSide = z.object({
  ref: z.string(),
  head: entryId,
  count: count.describe('How many entries come after the base.'),
  entries: z.array(entry).describe('Those, or the `last` of them, oldest first.'),
  stateChanges: z.array(stateChange),
  usage: z.object({ inputTokens: count, outputTokens: count }),
  tokens: count,
});

const graphNode = z.object({
  id: entryId,
  parent: entryId.nullable().describe('The nearest ancestor in the graph.'),
  folded: count.describe('How many entries between the two are left out.'),
  mergedFrom: strings,
  kind: entryKind,
  branch: z.string(),
  actor,
  time,
  writtenAt,
  role: z.string().nullable(),
  preview: z.string(),
  compacts: z.boolean().describe("It is a compaction, also one in a tool's log."),
  leftBehind: z.boolean().describe('It ends a path that no branch holds any more.'),
});

export const historyAnswers = {
  EntryPreview: entryPreview,
  StateChange: stateChange,
  DiffSide: diffSide,
  GraphNode: graphNode,
  BlamedEntry: blamed,
  Entry: entry,
  EntryPage: page(entry),
  Graph: z.object({
    revision,
    branches: z.array(branch),
    checkpoints: z.array(checkpoint.pick({ name: true, entry: true })),
    nodes: z.array(graphNode).describe('Newest first.'),
  }),
  Diff: z.object({ revision, base: entryId, from: diffSide, to: diffSide }),
  Blame: z.object({
    ...read,
    items: z.array(blamed).describe('One for each entry of the context.'),
  }),
};
