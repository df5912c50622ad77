import type { BodyIndex, EffectId, EntryId } from './common.js';
import type { OfJob } from './jobs.js';

interface OfEffect {
  readonly effect: EffectId;
  /** The branch that owns it. */
  readonly branch: string;
}

export type Cancellation = 'requested' | 'rewound' | 'archived' | 'imported';

export interface EffectEvents {
  EffectQueued: OfEffect & {
    kind: string;
    /** Where its branch stood. */
    head: EntryId;
    epoch: number;
    needsApproval: boolean;
    payload?: BodyIndex;
  };
  EffectApproved: OfEffect & { reason?: BodyIndex };
  EffectDenied: OfEffect & { reason?: BodyIndex };
  EffectClaimed: OfEffect & { leaseUntil: string };
  EffectCompleted: OfEffect & { failed?: true; result?: BodyIndex };
  /** One event for all, so that a rewind is small however many it cancels. */
  EffectsCancelled: {
    branch: string;
    effects: readonly EffectId[];
    cause: Cancellation;
    reason?: BodyIndex;
  } & Partial<OfJob>;
}
