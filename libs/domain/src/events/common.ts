export type EntryId = string;
export type JobId = string;
export type EffectId = string;

export interface Actor {
  readonly id: string;
  readonly verified: boolean;
}

export interface Stamp {
  readonly revision: number;
  readonly time: string;
  readonly actor: Actor;
}

/** The position of a body (a message, a state, a summary) in its own event's `bodies`. */
export type BodyIndex = number;

export interface BodyDigest {
  readonly sha256: string;
  readonly bytes: number;
}

export interface Usage {
  readonly inputTokens: number;
  readonly outputTokens: number;
}

/** A ref as it was typed, the entry that it meant then, and the branch if it named one. */
export interface PinnedRef {
  readonly ref: string;
  readonly entry: EntryId;
  readonly branch?: string;
}

/** The request that an `Idempotency-Key` was used for. */
export interface KeyedRequest {
  readonly key: string;
  readonly digest: string;
}
