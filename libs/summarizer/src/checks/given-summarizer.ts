import type { Draft, Summarizer } from '../summarizer.js';

/** Prose that a caller, or a host's own model, has already written. It is not held to `maxTokens`. */
export class GivenSummarizer implements Summarizer {
  constructor(
    private readonly text: string,
    readonly options: { readonly check: boolean },
  ) {}

  draft(): Promise<Draft> {
    return Promise.resolve({ summarizer: 'caller', prose: this.text });
  }
}
