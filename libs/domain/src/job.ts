import type { BodyRef } from './bodies.js';
import type { Entry, Message } from './entry.js';
import type {
  EntryId,
  EventType,
  JobError,
  JobId,
  PinnedRef,
  Stamp,
  Strategy,
  SummaryMessages,
} from './events.js';

export type JobStatus = 'pending' | 'running' | 'waiting' | 'done' | 'failed' | 'cancelled';

/** The `summarizer` of a summary that came with the request. */
export const CALLER = 'caller';

export interface Job {
  readonly id: JobId;
  readonly status: JobStatus;
  readonly branch: string;
  readonly strategy: Strategy;
  readonly sources: readonly PinnedRef[];
  readonly only: readonly EntryId[] | undefined;
  readonly instructions: BodyRef | undefined;
  readonly preview: boolean;
  readonly archive: boolean;
  readonly needsModel: boolean;
  readonly requested: Stamp;
  readonly updated: Stamp;
  /** The target's head when the merge was asked for. */
  readonly target: Entry;
  readonly attempt: number;
  /** Attempts whose worker vanished. One that was handed back in good order is not counted. */
  readonly lostAttempts: number;
  readonly leaseUntil?: string;
  readonly summary?: {
    readonly summarizer: string;
    readonly text: BodyRef;
    readonly messages: SummaryMessages<Message>;
  };
  readonly covers: readonly EntryId[];
  readonly leftOut: readonly EntryId[];
  readonly landing?: { readonly before: EntryId; readonly entries: readonly EntryId[] };
  readonly error?: JobError;
  readonly explanation?: BodyRef;
}

/** The status that an event gives its job. Other events leave it as it is. */
export const JOB_STATUS_AFTER: Partial<Record<EventType, JobStatus>> = {
  MergeRequested: 'pending',
  JobClaimed: 'running',
  JobReleased: 'pending',
  JobWaiting: 'waiting',
  BranchMerged: 'done',
  JobCompleted: 'done',
  JobFailed: 'failed',
  JobCancelled: 'cancelled',
};

export const hasEnded = (status: JobStatus): boolean =>
  status === 'done' || status === 'failed' || status === 'cancelled';

export const needsWorker = (status: JobStatus): boolean =>
  status === 'pending' || status === 'running';
