import type { Actor, BodyIndex, EntryId, JobId, PinnedRef, Usage } from './common.js';
import type { RecordedMessage, ToolCall } from './message-facts.js';

export type Strategy = 'summarize' | 'verbatim';

export interface JobError {
  readonly code: string;
  readonly detail: string;
}

/** A summary lands as `[opening, summary]` or `[summary, closing]`, to keep whose turn it is. */
export interface SummaryMessages<Message> {
  readonly opening: Message;
  readonly summary: Message;
  readonly closing: Message;
}

/** What it took to write a text. */
export interface WritingReport {
  readonly model?: string;
  readonly usage?: Usage & { readonly calls: number };
  /** Entries that the model cited, but that the text does not cover. */
  readonly droppedCitations?: readonly string[];
  /** Why each rejected answer was rejected, and how many claims were taken out of the one that passed. */
  readonly checks?: { readonly rejected: readonly string[]; readonly removedClaims: number };
  /** The session's data rules that kept a model from writing the text. */
  readonly blockedByDataRules?: readonly string[];
}

export interface WrittenText {
  readonly summarizer: string;
  readonly text: BodyIndex;
  /** An estimate of the text. */
  readonly tokens?: number;
  readonly report?: WritingReport;
}

export interface Progress {
  /** The share of its input that the summariser has read, from 0 to 1. */
  readonly read: number;
}

export interface OfJob {
  readonly job: JobId;
  /** The branch that the job is for. */
  readonly branch: string;
  readonly requestedBy: Actor;
}

interface JobRequest extends OfJob {
  readonly instructions?: BodyIndex;
  /** A model was configured where the job was asked for, so nothing less may write it. */
  readonly needsModel: boolean;
  /** The session's policy asked for it. */
  readonly automatic?: true;
}

export interface JobEvents {
  MergeRequested: JobRequest & {
    strategy: Strategy;
    sources: readonly PinnedRef[];
    only?: readonly EntryId[];
    preview: boolean;
    archive: boolean;
    /** The caller's own text, to which a worker adds the ledger. With `check`, it may be rejected. */
    prose?: { text: BodyIndex; check: boolean };
  };
  /** `aimFor` is how many tokens the summary should take, if the context has little room. */
  CompactionRequested: JobRequest & { through: EntryId; aimFor?: number };
  NotesRequested: JobRequest & { name: string };
  DigestRequested: JobRequest & { entry: EntryId };
  JobClaimed: OfJob & { attempt: number; leaseUntil: string; covers: readonly EntryId[] };
  JobLeaseRenewed: OfJob & { attempt: number; leaseUntil: string; progress?: Progress };
  JobReleased: OfJob & { reason: 'shutdown' | 'overtaken' };
  MergeSummarized: OfJob &
    WrittenText & { format: string; messages: SummaryMessages<RecordedMessage> };
  JobWaiting: OfJob & { calls: readonly ToolCall[] };
  BranchMerged: OfJob & {
    before: EntryId;
    sources: readonly PinnedRef[];
    covers: readonly EntryId[];
    leftOut?: readonly EntryId[];
    /** One for a summary. For a verbatim merge, one for each of `covers`. */
    entries: readonly EntryId[];
    /** Which of the job's summary messages landed, in order. Absent for a verbatim merge. */
    messages?: readonly (keyof SummaryMessages<unknown>)[];
  };
  BranchCompacted: OfJob & {
    before: EntryId;
    entry: EntryId;
    through: EntryId;
    /** The system messages that stay ahead of the summary. */
    kept: readonly EntryId[];
    format: string;
    messages: readonly RecordedMessage[];
    /** Absent when the caller gave the messages themselves. */
    written?: WrittenText;
  };
  /** Repeats the compaction of the entry `as`, which a `replaceLast` has rewound past. */
  CompactionKept: { branch: string; parent: EntryId; entry: EntryId; as: EntryId };
  SessionDigested: OfJob & WrittenText & { entry: EntryId };
  /** The job ended well without changing anything: a preview, or there was nothing new. */
  JobCompleted: OfJob & { covers: readonly EntryId[]; leftOut?: readonly EntryId[] };
  /** An `explanation` may quote a model's server, and so a message. That is why it is a body. */
  JobFailed: OfJob & { error: JobError; explanation?: BodyIndex; report?: WritingReport };
  JobCancelled: OfJob;
}
