import type { BodyIndex, EffectId, EntryId } from './common.js';
import type { OfJob } from './jobs.js';

interface OfEffect {
  readonly effect: EffectId;
  /** The branch that owns the effect. */
  readonly branch: string;
}

export type Cancellation = 'requested' | 'rewound' | 'archived' | 'imported';

export interface EffectEvents {
  EffectQueued: OfEffect & {
    kind: string;
    /** The branch's head when the effect was queued. */
    head: EntryId;
    epoch: number;
    needsApproval: boolean;
    payload?: BodyIndex;
  };
  EffectApproved: OfEffect & { reason?: BodyIndex };
  EffectDenied: OfEffect & { reason?: BodyIndex };
  EffectClaimed: OfEffect & { leaseUntil: string };
  EffectCompleted: OfEffect & { failed?: true; result?: BodyIndex };
  /** One or more effects were cancelled. A rewind records all that it cancels in a single event. */
  EffectsCancelled: {
    branch: string;
    effects: readonly EffectId[];
    cause: Cancellation;
    reason?: BodyIndex;
  } & Partial<OfJob>;
}
