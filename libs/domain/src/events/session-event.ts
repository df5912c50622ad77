// These types are the storage format, and `GET S/log` shows them. A stored event must stay readable:
// add optional fields and new types, and never rename, remove or reinterpret one.

export type EntryId = string;
export type JobId = string;
export type EffectId = string;
export type Role = 'system' | 'user' | 'assistant' | 'tool';
export type Strategy = 'summarize' | 'verbatim';
export type Labels = readonly string[] | Readonly<Record<string, string>>;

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

export interface ToolCall {
  readonly id: string;
  readonly name: string;
}

/** All that decisions need to know of a message, so that a replay never has to read one. */
export interface MessageFacts {
  /** Absent when no model is shown the message. */
  readonly role?: Role;
  readonly tokens: number;
  readonly calls?: readonly ToolCall[];
  /** The ids of the calls that it answers. */
  readonly results?: readonly string[];
  /** For each of its results that has no id, the tool that the result names. */
  readonly resultsByTool?: readonly string[];
  /** The ids of calls, made or answered here, that may get a result later although nothing waits for it. */
  readonly pending?: readonly string[];
  /** Its provider takes it for the same turn as an assistant message just before it. */
  readonly joins?: true;
  /** It belongs to the turn that is under way, whatever has come between. */
  readonly within?: true;
  /** It is only reasoning, which must not be parted from the message after it. */
  readonly leads?: true;
  /** On a line of a tool's log. */
  readonly line?: LineFacts;
}

/** What later lines of a log need to know of one. The numbers are checksums. */
export interface LineFacts {
  readonly id?: string;
  /** Of what it says, to tell a repeat from another line with its id. */
  readonly says?: number;
  /** Of the id that the lines of one reply share. */
  readonly reply?: number;
  /** The tool wrote it in a speaker's name, so it begins no turn that a rewind counts. */
  readonly aside?: true;
  /** A sub-agent's. */
  readonly sidechain?: true;
  /** It reports a message that may have a line of its own too. */
  readonly echo?: true;
  /** The id of its parent, which was not among the lines before it. */
  readonly awaits?: string;
  /** It is that parent, of the line this many entries back. */
  readonly lateBy?: number;
  /** The id of the first line that the summary under this one keeps. */
  readonly keepFrom?: string;
  /** It is the tool's prompt in a poll, or an answer that has something or nothing to report. */
  readonly poll?: 'prompt' | 'report' | 'quiet';
  /** A compaction that the tool never undoes: a later line cannot go back to before it. */
  readonly final?: true;
}

/** Checksums of the settings that a log's lines have named, such as `model`. */
export type Told = Readonly<Record<string, number>>;

/** What a line of a log does to the conversation, apart from what it says. */
export interface LineEffects {
  /** The conversation goes on from this entry. What lies between stays on the path, but in no context. */
  readonly resumes?: EntryId;
  /** With `resumes`: it takes the place of its own echo or of a quiet poll, which is no rewind. */
  readonly replaces?: true;
  /** On a line that no model sees: where the lines under it go on from, if not from here. */
  readonly anchor?: EntryId;
  /** With `resumes`: the entry of a compaction that still holds, since the rewind stays in its tail. */
  readonly keeps?: EntryId;
  /** The tool's own compaction. With `tokens`, the line has a summary that can be read. */
  readonly compacts?: { readonly through: EntryId; readonly tokens?: number };
  /** From here on, contexts show the replacement in place of that entry's message, or else nothing. */
  readonly edits?: { readonly target: EntryId; readonly replacement?: RecordedMessage };
  /** A merge patch. */
  readonly state?: { readonly body: BodyIndex; readonly tokens: StateTokens; readonly told: Told };
}

export interface RecordedMessage extends MessageFacts {
  readonly body: BodyIndex;
}

export interface AppendedMessage extends RecordedMessage, LineEffects {
  readonly entry: EntryId;
  readonly id?: string;
  readonly meta?: BodyIndex;
  /** On an imported message: when its file says that it was written, in milliseconds since 1970. */
  readonly writtenAt?: number;
  /** What its file has before and after it, where that is not one line feed: a string of base64. */
  readonly before?: BodyIndex;
  readonly after?: BodyIndex;
}

export interface Usage {
  readonly inputTokens: number;
  readonly outputTokens: number;
}

/** Estimates for the parts of the state that a model is sent. A patch names those it replaces. */
export interface StateTokens {
  readonly system?: number;
  readonly tools?: number;
  /** The state's `contextWindow`, or 0 to remove it. */
  readonly window?: number;
}

/** Seconds, or a number with a unit, such as `24h`. */
export type Duration = number | string;

/** `null` turns a rule off. */
export interface Policy {
  /** Shares of the state's `contextWindow`. */
  readonly autosaveAt: number | null;
  readonly compactAt: number | null;
  /** Times without activity. */
  readonly digestAfter: Duration | null;
  readonly retainFor: Duration | null;
  /** Refuse a write that changes a branch and has neither fence. */
  readonly requireFence: boolean | null;
}

export type PolicyChange = { readonly [Rule in keyof Policy]?: Policy[Rule] | 'default' };

/** A ref as it was typed, the entry that it meant then, and the branch if it named one. */
export interface PinnedRef {
  readonly ref: string;
  readonly entry: EntryId;
  readonly branch?: string;
}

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

export interface Written {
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

interface OfJob {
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

interface OfEffect {
  readonly effect: EffectId;
  /** The branch that owns it. */
  readonly branch: string;
}

/** What an imported file says about its conversation. */
export interface LogDescription {
  readonly title?: string;
  readonly startedAt?: string;
  readonly activeAt?: string;
}

export type Cancellation = 'requested' | 'rewound' | 'archived' | 'imported';

export interface EventData {
  SessionCreated: {
    key: string;
    format: string;
    title?: string;
    labels?: Labels;
    policy?: PolicyChange;
    dataRules?: readonly string[];
  };
  SessionUpdated: {
    format?: string;
    title?: string | null;
    labels?: Labels;
    policy?: PolicyChange;
    /** Added to those that the session has. */
    dataRules?: readonly string[];
  };
  SessionClosed: { branch: string };
  /** `earlier` repeats the key's former deletions, whose events are removed with the rest. */
  SessionDeleted: { key: string; earlier: readonly Stamp[]; expired?: true };
  MessagesAppended: {
    branch: string;
    parent: EntryId;
    format: string;
    messages: readonly AppendedMessage[];
    /** The caller's ids that were on the path already. */
    skipped?: readonly string[];
    seen?: number;
    /** They hold signed reasoning, and the context was trimmed when it was last read. */
    trimmed?: true;
    usage?: Usage & { entry: EntryId; body: BodyIndex };
    imported?: true;
    /** They came as JSON Lines. */
    asLines?: true;
    /** One of the imported lines rewinds the conversation, so the event starts an epoch. */
    rewinds?: true;
  };
  /** The end of an import, which may have taken many commands. */
  TranscriptImported: {
    branch: string;
    format: string;
    added: number;
    report: BodyIndex;
    log?: LogDescription;
  };
  StateChanged: { branch: string; parent: EntryId; entry: EntryId } & (
    | { mode: 'patch' | 'replace'; body: BodyIndex; tokens: StateTokens; imported?: true }
    | { mode: 'keep'; as: EntryId }
  );
  CheckpointSaved: {
    name: string;
    branch: string;
    ref: string;
    entry: EntryId;
    notes?: BodyIndex;
    automatic?: true;
  };
  CheckpointDeleted: { name: string; entry: EntryId; branch?: string };
  /** `source` is the branch that the ref was taken from, where `from` names none. */
  BranchForked: { branch: string; from: PinnedRef; title?: string; source?: string };
  /** An undo has `undidTo`: the version of the branch that it goes back to. */
  BranchRestored: { branch: string; before: EntryId; entry: EntryId; undidTo?: number } & (
    { ref: string } | { replaceLast: number }
  );
  BranchSwitched: { branch: string; previous: string };
  BranchUpdated: { branch: string; title?: string | null; archived?: boolean } & Partial<OfJob>;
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
  MergeSummarized: OfJob & Written & { format: string; messages: SummaryMessages<RecordedMessage> };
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
    written?: Written;
  };
  /** Repeats the compaction of the entry `as`, which a `replaceLast` has rewound past. */
  CompactionKept: { branch: string; parent: EntryId; entry: EntryId; as: EntryId };
  /** The checkpoint as it was `saved`, with new notes. */
  CheckpointDescribed: OfJob &
    Written & { name: string; entry: EntryId; saved: Stamp; notes: BodyIndex };
  SessionDigested: OfJob & Written & { entry: EntryId };
  /** The job ended well without changing anything: a preview, or there was nothing new. */
  JobCompleted: OfJob & { covers: readonly EntryId[]; leftOut?: readonly EntryId[] };
  /** An `explanation` may quote a model's server, and so a message. That is why it is a body. */
  JobFailed: OfJob & { error: JobError; explanation?: BodyIndex; report?: WritingReport };
  JobCancelled: OfJob;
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

export type EventType = keyof EventData;

export type EventOf<Type extends EventType> = Stamp & {
  readonly type: Type;
  readonly data: Readonly<EventData[Type]>;
  readonly bodies?: readonly BodyDigest[];
};

export type SessionEvent = { [Type in EventType]: EventOf<Type> }[EventType];

/** The request that an `Idempotency-Key` was used for. */
export interface KeyedRequest {
  readonly key: string;
  readonly digest: string;
}

export const EVENT_TYPES = Object.keys({
  SessionCreated: true,
  SessionUpdated: true,
  SessionClosed: true,
  SessionDeleted: true,
  MessagesAppended: true,
  TranscriptImported: true,
  StateChanged: true,
  CheckpointSaved: true,
  CheckpointDeleted: true,
  BranchForked: true,
  BranchRestored: true,
  BranchSwitched: true,
  BranchUpdated: true,
  MergeRequested: true,
  CompactionRequested: true,
  NotesRequested: true,
  DigestRequested: true,
  JobClaimed: true,
  JobLeaseRenewed: true,
  JobReleased: true,
  MergeSummarized: true,
  JobWaiting: true,
  BranchMerged: true,
  BranchCompacted: true,
  CompactionKept: true,
  CheckpointDescribed: true,
  SessionDigested: true,
  JobCompleted: true,
  JobFailed: true,
  JobCancelled: true,
  EffectQueued: true,
  EffectApproved: true,
  EffectDenied: true,
  EffectClaimed: true,
  EffectCompleted: true,
  EffectsCancelled: true,
} satisfies Record<EventType, true>) as readonly EventType[];

export function branchOf({ data }: SessionEvent): string | undefined {
  return 'branch' in data ? data.branch : undefined;
}

/** Who asked for the job that an event belongs to. */
function requesterOf({ data }: SessionEvent): string | undefined {
  return 'requestedBy' in data ? data.requestedBy?.id : undefined;
}

/** Everybody whom the event answers for. A deletion stands for the key's earlier ones too, which it removes. */
export function actorsOf(event: SessionEvent): string[] {
  const earlier = event.type === 'SessionDeleted' ? event.data.earlier : [];
  const ids = [event.actor.id, requesterOf(event), ...earlier.map(({ actor }) => actor.id)];
  return [...new Set(ids.filter((id) => id !== undefined))];
}

export function jobOf({ data }: SessionEvent): JobId | undefined {
  return 'job' in data ? data.job : undefined;
}
