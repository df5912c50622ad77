import { z } from 'zod';
import { count, entryId, openCall, read, strings, written } from './common.js';
import { rewind } from './effects.js';
import { entry } from './history.js';

const content = [
  z.object({ type: z.enum(['text', 'reasoning']), text: z.string() }),
  z.object({
    type: z.literal('media'),
    kind: z.enum(['image', 'audio', 'file']),
    url: z.string().nullable().describe('Null if it is `cut`, or only its provider has it.'),
  }),
  z.object({ type: z.literal('other'), name: z.string(), text: z.string() }),
] as const;

const tool = z.object({
  name: z.string(),
  gist: z.string().describe('Its command, its path or its first text, on one line.'),
});

const part = z.union([
  ...content,
  tool.extend({ type: z.literal('call'), id: z.string(), input: z.string() }),
  z.object({
    type: z.literal('result'),
    call: tool.extend({ entry: entryId }).nullable(),
    failed: z.boolean().describe('Its format says so, or its text reads so.'),
    parts: z.array(z.union(content)),
  }),
]);

const passage = entry
  .pick({
    id: true,
    kind: true,
    branch: true,
    actor: true,
    time: true,
    writtenAt: true,
    tokens: true,
    through: true,
    job: true,
    origin: true,
  })
  .extend({
    position: count.describe('Its place in the transcript, from 0.'),
    previous: entryId.describe('Fork from this to have the conversation as it was before.'),
    compacted: z.boolean().describe('In the context, a summary stands for it.'),
    messages: z.array(z.object({ role: z.string(), aborted: z.boolean(), parts: z.array(part) })),
    state: z.string().optional().describe('Of a change of state: its JSON text.'),
    cut: z.boolean().describe('Something long has been shortened. `full` gives all.'),
  });

export const transcriptAnswers = {
  TranscriptItem: passage,
  MessagePart: part,
  Transcript: z.object({
    ...read,
    length: count.describe('How many items it has in all.'),
    tokens: count,
    contextWindow: count.nullable(),
    openToolCalls: z.array(openCall),
    shared: z
      .object({ entry: entryId, length: count })
      .optional()
      .describe('With `against`: the last entry of both, and how many items they share.'),
    items: z.array(passage),
  }),
  Imported: z.object({
    ...written,
    format: z.string(),
    ...rewind.partial().shape,
    report: z.object({
      messages: count.describe('In the file. Of a log, all its records.'),
      added: count.describe('Those that the branch did not hold yet.'),
      forked: z.boolean().describe('The file parts ways with the branch, and went to a new one.'),
      stateChanged: z.boolean(),
      ignoredFields: strings,
      bookkeeping: z
        .record(z.string(), count)
        .describe('How many of the added lines are stored but are no messages, by their type.'),
      notes: z
        .array(z.object({ line: count, lastLine: count, kind: z.string(), detail: z.string() }))
        .describe('What was skipped, bridged, rewound or compacted, by line from 1.'),
      moreNotes: count.describe('How many lines have a note beyond those 1,000.'),
      warnings: strings
        .optional()
        .describe('What the tool would send its model, but the session lacks.'),
      branches: strings
        .optional()
        .describe("The branches that got the conversation's other versions."),
    }),
    bundle: z
      .object({
        hash: z.string().describe('Of its last event.'),
        events: count,
        addedEvents: count.describe('Those that the session did not hold yet.'),
        unclaimedEffects: strings.describe(
          'They can be claimed here, and also where the bundle was made.',
        ),
      })
      .optional(),
  }),
};
