import { z } from 'zod';
import {
  actor,
  asSent,
  count,
  entryId,
  openCall,
  page,
  revision,
  time,
  written,
} from './common.js';

export const checkpoint = z.object({
  name: z.string(),
  entry: entryId,
  branch: z.string(),
  notes: asSent,
  actor,
  time,
  revision,
});

const prose = z.union([z.string(), z.array(z.unknown()).readonly()]).nullable();

export const briefing = checkpoint.extend({
  session: z.string(),
  task: z.string().nullable(),
  progress: prose,
  blockers: prose,
  decisions: prose,
  nextAction: z.string().nullable(),
  files: z.array(z.object({ path: z.string(), hash: z.string().nullable() })),
  quoted: z
    .boolean()
    .describe(
      'True if the checkpoint has no notes, so that the briefing quotes the transcript instead.',
    ),
  openToolCalls: z.array(openCall),
  entriesSince: count.describe(
    "The number of entries on the branch that are not on the checkpoint's path.",
  ),
  unmergedWork: z
    .string()
    .nullable()
    .describe(
      "A summary of other branches' work that the checkpoint's branch lacks. In `Resume` it is null, because the item has it.",
    ),
  text: z.string().describe('The whole briefing as Markdown.'),
});

export const checkpointAnswers = {
  Checkpoint: checkpoint,
  CheckpointSaved: checkpoint.extend({
    ...written,
    job: z
      .string()
      .nullable()
      .describe('The id of the job that writes the notes, if `describe` was set.'),
  }),
  CheckpointPage: page(checkpoint),
  SessionCheckpointPage: page(checkpoint.extend({ session: z.string() })),
  Briefing: briefing,
};
