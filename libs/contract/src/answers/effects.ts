import { z } from 'zod';
import { asSent, page, position, revision, stamp, strings, time } from './common.js';

const reason = z.string().nullable();

export const effect = z.object({
  id: z.string(),
  kind: z.string(),
  status: z
    .enum([
      'awaiting_approval',
      'approved',
      'queued',
      'claimed',
      'unknown',
      'completed',
      'failed',
      'denied',
      'cancelled',
    ])
    .describe(
      '`approved` and `queued` can be claimed. `unknown` is a claim whose lease has run out.',
    ),
  ...position,
  branch: z
    .string()
    .describe('Its owner. `head`, `version` and `epoch` are as they were when it was queued.'),
  needsApproval: z.boolean(),
  payload: asSent,
  queued: stamp,
  decision: stamp.extend({ reason }).nullable().describe('Its approval or denial.'),
  claim: stamp.extend({ leaseUntil: time }).nullable(),
  completion: stamp.extend({ result: asSent }).nullable(),
  cancellation: stamp
    .extend({ cause: z.enum(['requested', 'rewound', 'archived', 'imported']), reason })
    .nullable(),
});

export const rewind = z.object({
  cancelledEffects: strings.describe(
    'The effects that nobody had claimed, and that nobody can now.',
  ),
  claimedEffects: strings.describe(
    "The branch's effects that are under way, or of unknown outcome.",
  ),
  completedEffects: strings.describe(
    "The branch's effects that have happened, and are not undone. After a rewind other than a restore, the last 100.",
  ),
});

export const effectAnswers = {
  ListedEffect: effect,
  Effect: effect.extend({ revision }),
  EffectPage: page(effect),
};
