import { z } from 'zod';
import {
  actor,
  asSent,
  count,
  entryId,
  openCall,
  page,
  revision,
  stringOrNull,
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
  task: stringOrNull,
  progress: prose,
  blockers: prose,
  decisions: prose,
  nextAction: stringOrNull,
  files: z.array(z.object({ path: z.string(), hash: stringOrNull })),
  quoted: z.boolean().describe('True if there are no notes, so the transcript is quoted.'),
  openToolCalls: z.array(openCall),
  entriesSince: count.describe('The number of entries on the branch since the checkpoint.'),
  unmergedWork: stringOrNull.describe(
    "A summary of other branches' work that the checkpoint's branch lacks. In `Resume` it is null, because the item has it.",
  ),
  text: z.string().describe('The whole briefing as Markdown.'),
});

export const checkpointAnswers = {
  Checkpoint: checkpoint,
  CheckpointSaved: checkpoint.extend({
    ...written,
    job: stringOrNull.describe('The id of the job that writes the notes, if `describe` was set.'),
  }),
  CheckpointPage: page(checkpoint),
  SessionCheckpointPage: page(checkpoint.extend({ session: z.string() })),
  Briefing: briefing,
};
