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
  quoted: z.boolean().describe('It has no notes, so these are quoted from the transcript.'),
  openToolCalls: z.array(openCall),
  entriesSince: count.describe('How many entries its branch has that it does not.'),
  unmergedWork: z
    .string()
    .nullable()
    .describe('What other branches have that its branch lacks. In `Resume`, the item has this.'),
  text: z.string().describe('All of it as Markdown.'),
});

export const checkpointAnswers = {
  Checkpoint: checkpoint,
  CheckpointSaved: checkpoint.extend({
    ...written,
    job: z.string().nullable().describe('With `describe`: the job that writes the notes.'),
  }),
  CheckpointPage: page(checkpoint),
  SessionCheckpointPage: page(checkpoint.extend({ session: z.string() })),
  Briefing: briefing,
};
