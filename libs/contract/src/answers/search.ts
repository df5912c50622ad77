import { z } from 'zod';
import { count, entryId, page, stringOrNull, strings, time } from './common.js';

const hit = z.object({
  session: z.string(),
  entry: entryId.describe('The entry that has the text, or that the digest or the notes are for.'),
  branch: z.string().describe('The branch on which the text was written.'),
  kind: z
    .enum(['message', 'merge', 'compaction', 'digest', 'notes'])
    .describe("A message, a merge's or a compaction's summary, a digest, or a checkpoint's notes."),
  checkpoint: stringOrNull.describe('The name of the checkpoint, if the hit is in its notes.'),
  role: z
    .enum(['system', 'user', 'assistant', 'tool'])
    .nullable()
    .describe('Null for a digest and for notes.'),
  failed: z.boolean().describe('True if the message has the result of a tool call that failed.'),
  time: time.describe('When the text was written: the time in its imported file, if it has one.'),
  snippet: z.string().describe('Plain text around the match, on one line.'),
  highlights: z
    .array(z.object({ start: count, end: count }))
    .describe('The places of the matches in `snippet`, in UTF-16 code units.'),
  dataRules: strings.describe("The session's data rules, which say where its text may be sent."),
});

export const searchAnswers = { SearchHit: hit, SearchPage: page(hit) };
