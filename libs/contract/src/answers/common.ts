import { z } from 'zod';

export const count = z.int().nonnegative();
export const entryId = z.string().describe('An entry id, such as e12.');
export const strings = z.array(z.string()).readonly();
export const stringOrNull = z.string().nullable();
export const time = z.string().describe('A time in ISO 8601, in UTC.');
export const asSent = z.unknown().describe('A JSON value, with exactly the text that was sent.');
export const actor = z.object({
  id: z.string(),
  verified: z.boolean(),
  mintedBy: strings
    .optional()
    .describe(
      'Set if other actors minted the token, and so chose `id`: their names, the first minter first.',
    ),
});
export const imported = z.object({ actor, time }).optional();
export const stamp = z.object({ actor, time, revision: count });
export const openCall = z.object({ id: z.string(), name: z.string(), entry: entryId });
export const revision = count.describe("The session's revision.");

export const position = {
  branch: z.string(),
  head: entryId,
  version: count.describe('The revision of the event that last moved the branch.'),
  epoch: count.describe('The revision of the event that created or last rewound the branch.'),
};

export const versionTime = time
  .optional()
  .describe('The time of the event at `version`. Send it as `sinceTime`.');
export const written = { revision, ...position };

/** The answer fields that say where a query read. `branch`, `version` and `epoch` are null for a ref such as a checkpoint. */
export const read = {
  revision,
  branch: position.branch.nullable(),
  head: position.head,
  version: position.version.nullable(),
  epoch: position.epoch.nullable(),
};

export const page = <Item extends z.ZodType>(
  item: Item,
): z.ZodObject<{ items: z.ZodArray<Item>; next: z.ZodNullable<z.ZodString> }> =>
  z.object({
    items: z.array(item),
    next: stringOrNull.describe('The `cursor` of the next page, or null on the last page.'),
  });

export const policyWork = {
  autosaved: strings.describe('The names of the checkpoints that this write saved automatically.'),
  compaction: stringOrNull.describe(
    'The compaction job that this write started, or one still running.',
  ),
};

export const commonAnswers = {
  Actor: actor,
  Stamp: stamp,
  OpenCall: openCall,
  Problem: z.looseObject({
    type: z.string(),
    title: z.string(),
    status: z.int(),
    code: z.string(),
    detail: z.string(),
  }),
  Written: z.object({ revision }),
  BranchWritten: z.object(written),
};
