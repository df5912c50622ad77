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
      "An `approved` or `queued` effect can be claimed. `unknown` means that its claim's lease has expired.",
    ),
  ...position,
  branch: z
    .string()
    .describe(
      'The branch that owns the effect. `head`, `version` and `epoch` are those of the branch when the effect was queued.',
    ),
  needsApproval: z.boolean(),
  payload: asSent,
  queued: stamp,
  decision: stamp
    .extend({ reason })
    .nullable()
    .describe('Who approved or denied the effect, when and why.'),
  claim: stamp.extend({ leaseUntil: time }).nullable(),
  completion: stamp.extend({ result: asSent }).nullable(),
  cancellation: stamp
    .extend({ cause: z.enum(['requested', 'rewound', 'archived', 'imported']), reason })
    .nullable(),
});

export const rewind = z.object({
  cancelledEffects: strings.describe(
    'The ids of the unclaimed effects that are cancelled, so that nobody can claim them.',
  ),
  claimedEffects: strings.describe(
    "The ids of the branch's effects that are under way, or whose outcome is unknown.",
  ),
  completedEffects: strings.describe(
    "The ids of the branch's completed effects, which are not undone. A rewind other than a restore lists only the last 100.",
  ),
});

export const effectAnswers = {
  ListedEffect: effect,
  Effect: effect.extend({ revision }),
  EffectPage: page(effect),
};
