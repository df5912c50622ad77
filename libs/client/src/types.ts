import type { Answer } from '#contract';

export type Provider = 'openai-chat' | 'anthropic';
/** The name of a format of messages. The manual and the server's OpenAPI document list them. */
export type Format = string;

/** Its bytes, or a function that reads them from the start, for each try. */
export type ImportFile = Uint8Array | (() => AsyncIterable<Uint8Array>);

export interface ContextOptions {
  /** A copy in the shape of this API, repaired so that it is accepted. */
  readonly for?: Provider;
  /** Drop the oldest turns until about this many tokens are left. */
  readonly maxTokens?: number;
  /** The version of a context that you hold. The answer has what follows its first `keep` messages. */
  readonly since?: number;
  /** That context's `versionTime`. It tells its version from one of the same number in a restored backup. */
  readonly sinceTime?: string;
}

export interface ExportOptions {
  readonly ref?: string;
  /** Also `markdown`, or `anabranch` for a bundle. */
  readonly format?: Format;
  readonly as?: 'messages' | 'request' | 'lines';
  /** What Anabranch has compacted, in place of its summary. */
  readonly full?: boolean;
}

export interface TranscriptOptions {
  readonly ref?: string;
  /** The position of the first item. If absent, the page ends with the last. */
  readonly start?: number;
  readonly limit?: number;
  /** Another ref, to learn how much the two have in common. */
  readonly against?: string;
  /** Cut nothing short. */
  readonly full?: boolean;
}

export interface Page<Item> {
  readonly items: Item[];
  /** The `cursor` of the next page, or null on the last. */
  readonly next: string | null;
}

export type SessionInfo = Answer<'Session'>;
export type BranchInfo = Answer<'Branch'>;
export type Status = Answer<'Status'>;
export type Checkpoint = Answer<'Checkpoint'>;
export type Briefing = Answer<'Briefing'>;
export type Resume = Answer<'Resume'>;
export type Policy = SessionInfo['policy'];
export type Entry = Answer<'Entry'>;
export type Graph = Answer<'Graph'>;
export type Diff = Answer<'Diff'>;
export type Job = Answer<'Job'>;
export type Effect = Answer<'Effect'>;
export type ReplayStep = Answer<'StepPage'>['items'][number];
export type Blame = Answer<'Blame'>;
export type Imported = Answer<'Imported'>;
export type LogEvent = Answer<'Event'>;
export type Projections = Answer<'Projections'>;

export interface State {
  readonly model?: string;
  readonly system?: string | readonly unknown[];
  readonly tools?: readonly unknown[];
  readonly contextWindow?: number;
  readonly settings?: object;
  readonly grants?: object;
  readonly data?: unknown;
}

/** A JSON merge patch: `null` removes a field. */
export type StatePatch = { readonly [Field in keyof State]?: State[Field] | null };

export type Context<Message = unknown> = Omit<Answer<'Context'>, 'messages' | 'state'> & {
  readonly messages: Message[];
  readonly state?: State;
};

export interface Paging {
  readonly limit?: number;
  readonly cursor?: string;
}

export interface Write {
  /** One is made for you. Give your own to make a write safe to repeat after your own restart. */
  readonly idempotencyKey?: string;
}

export interface Fences {
  readonly ifVersion?: number;
  readonly ifEpoch?: number;
}

export interface Target extends Fences {
  /** The active branch if absent. */
  readonly branch?: string;
}

export interface SessionOptions extends Write {
  readonly title?: string | null;
  readonly format?: Format;
  readonly labels?: SessionInfo['labels'];
  /** Changes the rules that it names. `null` is off. */
  readonly policy?: { readonly [Rule in keyof Policy]?: Policy[Rule] | 'default' };
  /** Added to the session's data rules, such as `zdr`. None can be removed. */
  readonly dataRules?: readonly string[];
}

export interface AppendOptions extends Write {
  readonly format?: Format;
  /** One for each message. A message whose `id` is already on the path is skipped. */
  readonly meta?: readonly (object | null)[];
  /** The provider's `usage` for the last assistant message. */
  readonly usage?: object;
  /** First take back this many messages. */
  readonly replaceLast?: number;
}

export interface CheckpointOptions extends Write {
  readonly at?: string;
  readonly notes?: object;
  readonly overwrite?: boolean;
  /** Have the summariser write the notes that are not given. */
  readonly describe?: boolean;
}

export interface RestoreOptions extends Write {
  /** Whether the state's `grants` come with the ref. `keep` if absent. */
  readonly grants?: 'keep' | 'drop';
}

export interface ForkOptions extends RestoreOptions {
  readonly from?: string;
  readonly title?: string;
  readonly switch?: boolean;
}

export interface MergeOptions extends Write {
  readonly strategy?: 'summarize' | 'verbatim';
  readonly summary?: string;
  /** Append the ledger to your `summary`. */
  readonly addLedger?: boolean;
  /** Check your `summary` as a model's answer is checked, and append the ledger. */
  readonly checkSummary?: boolean;
  readonly instructions?: string;
  readonly entries?: readonly string[];
  readonly preview?: boolean;
  readonly archive?: boolean;
}

export interface CompactOptions extends Write {
  readonly keepTokens?: number;
  /** A ref. */
  readonly keepFrom?: string;
  readonly summary?: string;
  /** Your own, in place of all that is compacted. */
  readonly messages?: readonly unknown[];
  readonly format?: Format;
  readonly instructions?: string;
}

export interface ImportOptions extends Write, Target {
  /** Also `anabranch`, for a bundle. */
  readonly format?: Format;
  readonly run?: number;
  /** The conversation's title, if the file does not hold it. */
  readonly title?: string;
  /** What becomes of a bundle's unclaimed effects. `keep` if absent. */
  readonly effects?: 'keep' | 'cancel';
}

export interface EffectOptions extends Write {
  readonly payload?: unknown;
  readonly needsApproval?: boolean;
}

export interface EffectFilter extends Paging {
  readonly branch?: string;
  readonly kind?: string;
  readonly status?: Effect['status'] | readonly Effect['status'][];
}

export interface WaitOptions {
  /** Is given the job about once a second, until it has settled. */
  readonly onProgress?: (job: Job) => void;
}

export interface ResumeOptions {
  /** Only the session with this key. */
  readonly session?: string;
  readonly prefix?: string;
  readonly limit?: number;
  /** Seconds, or such as `24h`. */
  readonly fullWithin?: number | string;
  readonly maxTokens?: number;
}

interface EventFilter {
  readonly actor?: string;
  readonly type?: string | readonly string[];
  readonly branch?: string;
  readonly since?: string;
  readonly until?: string;
}

export type LogFilter = EventFilter & Paging;

export interface FollowOptions extends EventFilter {
  /** A revision. */
  readonly after?: number;
  readonly signal?: AbortSignal;
}
