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

export type Purpose = 'merge' | 'compaction' | 'notes' | 'digest';

export interface SummaryRequest {
  readonly purpose: Purpose;
  readonly threads: readonly Thread[];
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
}

export interface Draft {
  /** What a job shows as its `summarizer`. */
  readonly summarizer: string;
  /** Not empty. */
  readonly prose: string;
  readonly model?: string;
  readonly usage?: { inputTokens: number; outputTokens: number; calls: number };
}

export interface Summarizer {
  /** Writes the part of a summary that takes judgement, within `maxTokens`, or throws a `SummaryFailure`. */
  draft(request: SummaryRequest, run: Run): Promise<Draft>;
}

/** Its message is stored with the job, and says what to do. */
export class SummaryFailure extends Error {}
