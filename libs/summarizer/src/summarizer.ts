import type { MessageView } from '#formats';

export interface SourceMessage extends MessageView {
  readonly entry: string;
  /** It is the summary of an earlier merge. */
  readonly isSummary: boolean;
}

/** The messages that were written on one branch, oldest first. */
export interface Thread {
  readonly branch: string;
  readonly messages: readonly SourceMessage[];
}

export interface SummaryRequest {
  readonly threads: readonly Thread[];
  readonly instructions: string | undefined;
}

export interface Summarizer {
  /** What a job shows as its `summarizer`. */
  readonly name: string;
  readonly isModel: boolean;
  /** Text that is not empty, or a `SummaryFailure`. */
  summarize(request: SummaryRequest, signal: AbortSignal): Promise<string>;
}

/** Its message is stored with the job, and says what to do. */
export class SummaryFailure extends Error {}
