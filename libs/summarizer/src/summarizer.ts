import type { MessageView } from '#formats';

export interface SourceMessage extends MessageView {
  readonly entry: string;
  /** It is an earlier summary, of a merge, a compaction or the session. */
  readonly isSummary: boolean;
  /** A tool wrote it in the name of the user or the model. */
  readonly isInjected?: boolean;
}

/** The messages that were written on one branch, oldest first. */
export interface Thread {
  readonly branch: string;
  readonly title?: string;
  readonly messages: readonly SourceMessage[];
}

/** `unmerged` is for a reader who is told of branches that a session's active branch lacks. */
export type Purpose = 'merge' | 'compaction' | 'notes' | 'digest' | 'unmerged';

export interface SummaryRequest {
  readonly purpose: Purpose;
  readonly threads: readonly Thread[];
  /**
   * For a merge: the prompts and summaries from before the branches forked, and the last reply. They
   * say what the task was. The summary does not stand for them.
   */
  readonly beforeFork?: readonly SourceMessage[];
  readonly instructions?: string;
  /** The most that the result may take. */
  readonly maxTokens: number;
  /** Less than that, where room is short. */
  readonly aimFor?: number;
  /** Whether an entry is among those that the summary stands for. */
  readonly mayCite: (entry: string) => boolean;
  /** In place of the configured one. */
  readonly model?: { readonly name: string; readonly contextWindow?: number };
}

export interface Run {
  readonly signal: AbortSignal;
  /** Is told the share of the input that has been read, when that takes several calls. */
  readonly onProgress?: (read: number) => void;
  /** Is awaited before each request to a model. If it throws, the request is not sent. */
  readonly beforeCall?: () => Promise<void>;
}

/** Why the checks did not let an answer land. */
export type Rejection =
  'empty' | 'refusal' | 'echo' | 'loop' | 'continuation' | 'unrelated' | 'unsupported';

/** What the checks did to a model's answers. It holds none of their words, since events store it. */
export interface Checks {
  /** One reason for each answer that was rejected, in order. */
  readonly rejected: readonly Rejection[];
  /** How many claims were taken out because they had a path, name, number or failure that the record lacks. */
  readonly removedClaims: number;
}

/** What it took to write a text, or to fail to. */
export interface Report {
  readonly model?: string;
  readonly usage?: { inputTokens: number; outputTokens: number; calls: number };
  readonly checks?: Checks;
  /** Entries that the prose cited, but that the summary does not stand for. */
  readonly droppedCitations?: readonly string[];
}

export interface Draft extends Report {
  /** What a job shows as its `summarizer`. */
  readonly summarizer: string;
  /** Not empty. */
  readonly prose: string;
}

export interface Summarizer {
  /** Writes the part of a summary that takes judgement, within `maxTokens`, or throws a `SummaryFailure`. */
  draft(request: SummaryRequest, run: Run): Promise<Draft>;
}

/** Its message is stored with the job, and says what to do. */
export class SummaryFailure extends Error {
  /** What the attempt had cost, and what the checks had done, when it failed. */
  report?: Report;
}
