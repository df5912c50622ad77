import type { BodyIndex, EffectId, EntryId } from './common.js';
import type { OfJob } from './jobs.js';

interface OfEffect {
  readonly effect: EffectId;
  /** The branch that owns the side effect. */
  readonly branch: string;
}

export type Cancellation = 'requested' | 'rewound' | 'archived' | 'imported';

export interface EffectEvents {
  EffectQueued: OfEffect & {
    kind: string;
    /** The branch's head when the side effect was queued. */
    head: EntryId;
    epoch: number;
    needsApproval: boolean;
    payload?: BodyIndex;
  };
  EffectApproved: OfEffect & { reason?: BodyIndex };
  EffectDenied: OfEffect & { reason?: BodyIndex };
  EffectClaimed: OfEffect & { leaseUntil: string };
  EffectCompleted: OfEffect & { failed?: true; result?: BodyIndex };
  /** Queued side effects, such as emails to send, were cancelled. A rewind records all that it cancels in one event. */
  EffectsCancelled: {
    branch: string;
    effects: readonly EffectId[];
    cause: Cancellation;
    reason?: BodyIndex;
  } & Partial<OfJob>;
  /** Side effects that came with a bundle (an exported session), and were on hold since, can be claimed in this store. */
  EffectsReleased: { branch: string; effects: readonly EffectId[] };
}
