import type { BodyRef } from '../common/bodies.js';
import type { Shared } from '../common/shared.js';
import type { EffectId, Stamp } from '../events/common.js';
import type { Cancellation } from '../events/effects.js';
import type { Position } from './branch.js';

export const EFFECT_STATUSES = [
  'awaiting_approval',
  'approved',
  'queued',
  'claimed',
  'unknown',
  'completed',
  'failed',
  'denied',
  'cancelled',
] as const;

export type EffectStatus = (typeof EFFECT_STATUSES)[number];

/** A side effect outside the conversation, such as sending an email. It belongs to the branch and epoch that queued it. */
export interface Effect extends Shared {
  readonly id: EffectId;
  readonly kind: string;
  readonly payload: BodyRef | undefined;
  readonly needsApproval: boolean;
  /** The head, version and epoch that the owning branch had when this side effect was queued. */
  readonly owner: Position;
  /** The status that events have recorded. No event records an expired lease, so only `statusAt` can return `unknown`. */
  readonly status: Exclude<EffectStatus, 'unknown'>;
  readonly queued: Stamp;
  readonly decision?: { readonly stamp: Stamp; readonly reason?: BodyRef };
  readonly claim?: { readonly stamp: Stamp; readonly leaseUntil: string };
  readonly completion?: { readonly stamp: Stamp; readonly result?: BodyRef };
  readonly cancellation?: {
    readonly stamp: Stamp;
    readonly cause: Cancellation;
    readonly reason?: BodyRef;
  };
}

export const statusAt = ({ status, claim }: Effect, now: number): EffectStatus =>
  status === 'claimed' && claim && Date.parse(claim.leaseUntil) <= now ? 'unknown' : status;

export const isUnclaimed = ({ status }: Effect): boolean =>
  status === 'awaiting_approval' || status === 'approved' || status === 'queued';
