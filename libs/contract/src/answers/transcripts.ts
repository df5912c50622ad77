import { z } from 'zod';
import { count, entryId, openCall, read, strings, written } from './common.js';
import { rewind } from './effects.js';
import { entry } from './history.js';

const content = [
  z.object({ type: z.enum(['text', 'reasoning']), text: z.string() }),
  z.object({
    type: z.literal('media'),
    kind: z.enum(['image', 'audio', 'file']),
    url: z
      .string()
      .nullable()
      .describe(
        'The URL of the media. It is null if it is too long (see `cut`), or if only the provider has the media.',
      ),
  }),
  z.object({ type: z.literal('other'), name: z.string(), text: z.string() }),
] as const;

const tool = z.object({
  name: z.string(),
  gist: z.string().describe("The call's command, path or first text argument, on one line."),
});

const part = z.union([
  ...content,
  tool.extend({ type: z.literal('call'), id: z.string(), input: z.string() }),
  z.object({
    type: z.literal('result'),
    call: tool.extend({ entry: entryId }).nullable(),
    failed: z
      .boolean()
      .describe('True if the result is marked as an error, or its text looks like one.'),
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
    position: count.describe("The item's position in the transcript, counted from 0."),
    previous: entryId.describe(
      'The entry before this item. Fork from it to have the conversation as it was before the item.',
    ),
    compacted: z.boolean().describe('True if a summary replaces this item in the context.'),
    messages: z.array(z.object({ role: z.string(), aborted: z.boolean(), parts: z.array(part) })),
    state: z.string().optional().describe('The JSON text of a change of state.'),
    cut: z
      .boolean()
      .describe('True if long content has been shortened. Set `full` to get all of it.'),
  });

export const transcriptAnswers = {
  TranscriptItem: passage,
  MessagePart: part,
  Transcript: z.object({
    ...read,
    length: count.describe('The number of items in the whole transcript.'),
    tokens: count,
    contextWindow: count.nullable(),
    openToolCalls: z.array(openCall),
    shared: z
      .object({ entry: entryId, length: count })
      .optional()
      .describe(
        'With `against`, the last entry that both conversations have, and the number of items that they share.',
      ),
    items: z.array(passage),
  }),
  Imported: z.object({
    ...written,
    format: z.string(),
    ...rewind.partial().shape,
    report: z.object({
      messages: count.describe(
        "The number of messages in the file. For a tool's log, the number of all its records.",
      ),
      added: count.describe('The number of messages that the branch did not have yet.'),
      forked: z
        .boolean()
        .describe(
          'True if the file diverges from the branch, and so was imported to a new branch.',
        ),
      stateChanged: z.boolean(),
      ignoredFields: strings,
      bookkeeping: z
        .record(z.string(), count)
        .describe('The number of added lines that are stored but are not messages, by their type.'),
      notes: z
        .array(z.object({ line: count, lastLine: count, kind: z.string(), detail: z.string() }))
        .describe(
          'Up to 1,000 notes on lines that were skipped, bridged, rewound or compacted. Lines are counted from 1.',
        ),
      moreNotes: count.describe('The number of further lines whose notes did not fit in `notes`.'),
      warnings: strings
        .optional()
        .describe(
          'Warnings about the import, such as content that the tool would send to its model but the session lacks.',
        ),
      branches: strings
        .optional()
        .describe("The branches that the conversation's other versions were imported to."),
    }),
    bundle: z
      .object({
        hash: z.string().describe("The hash of the bundle's last event."),
        events: count,
        addedEvents: count.describe('The number of events that the session did not have yet.'),
        unclaimedEffects: strings.describe(
          'The ids of effects that can now be claimed both here and where the bundle was made.',
        ),
      })
      .optional(),
  }),
};
