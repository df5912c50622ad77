import type * as Api from '#contract';
import type { Answer } from '#contract';

/** The name of a format of messages. The manual and the server's OpenAPI document list them. */
export type Format = string;

/** Its bytes, or a function that reads them from the start, for each try. */
export type ImportFile = Uint8Array | (() => AsyncIterable<Uint8Array>);

/** The fields of a request, apart from its branch, its fences and the `Arguments` that a method takes by position. */
type Options<Request, Arguments extends string = never> = Readonly<
  Partial<Omit<Request, keyof Target | Arguments>>
>;

export interface ContextOptions extends Options<Api.ContextQuery, 'ref'> {}
export interface ExportOptions extends Options<Api.ExportQuery> {}
export interface TranscriptOptions extends Options<Api.TranscriptQuery> {}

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

export type Paging = Options<Api.PageQuery>;

export interface Write {
  /** One is made for you. Give your own to make a write safe to repeat after your own restart. */
  readonly idempotencyKey?: string;
}

export type Fences = Readonly<Api.FencesDto>;

export type Target = Readonly<Api.BranchTargetDto>;

export interface SessionOptions extends Write, Options<Api.PutSessionDto> {}
export interface AppendOptions extends Write, Options<Api.AppendDto, 'messages' | 'seen'> {}
export interface CheckpointOptions extends Write, Options<Api.SaveCheckpointDto> {}
export interface RestoreOptions extends Write, Options<Api.RestoreDto> {}
export interface ForkOptions extends Write, Options<Api.ForkDto, 'name'> {}
export interface MergeOptions extends Write, Options<Api.MergeDto, 'sources'> {}
export interface CompactOptions extends Write, Options<Api.CompactionDto> {}
export interface ImportOptions extends Write, Readonly<Api.ImportQuery> {}
export interface EffectOptions extends Write, Options<Api.QueueEffectDto, 'kind'> {}

export interface EffectFilter extends Paging {
  readonly branch?: string;
  readonly kind?: string;
  readonly status?: Effect['status'] | readonly Effect['status'][];
}

export interface WaitOptions {
  /** Is given the job about once a second, until it has settled. */
  readonly onProgress?: (job: Job) => void;
}

export interface ResumeOptions extends Options<Api.ResumeQuery> {}

interface EventFilter extends Readonly<Omit<Api.EventFilter, 'type'>> {
  readonly type?: string | readonly string[];
}

export type LogFilter = EventFilter & Paging;

export interface FollowOptions extends EventFilter {
  readonly signal?: AbortSignal;
}
