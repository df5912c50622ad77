import { textOf } from '#formats';
import { SummaryFailure, type Draft, type Summarizer, type SummaryRequest } from './summarizer.js';
import { checkAnswer, REASONS } from './checks/check-answer.js';
import type { Original } from './checks/echoes.js';
import { Evidence } from './checks/evidence.js';

const summarizer = 'caller';

const originalsOf = ({ threads }: SummaryRequest): Original[] =>
  threads
    .flatMap(({ messages }) => messages)
    .filter(({ isSummary }) => !isSummary)
    .map(({ role, parts }) => ({
      kind: role === 'assistant' ? 'reply' : 'input',
      text: textOf(parts),
    }));

/** A summariser that calls no model: it returns a text that the caller supplied. `maxTokens` is not enforced. */
export class GivenSummarizer implements Summarizer {
  constructor(
    private readonly text: string,
    private readonly options: { readonly check: boolean },
  ) {}

  draft(request: SummaryRequest): Promise<Draft> {
    if (!this.options.check) return Promise.resolve({ summarizer, prose: this.text });
    const verdict = checkAnswer(this.text, {
      evidence: new Evidence(request),
      mayCite: request.mayCite,
      originals: originalsOf(request),
      instructions: '',
    });
    if (typeof verdict === 'string') {
      const failure = new SummaryFailure(
        `The given summary ${REASONS[verdict]}. Write one that says what happened in the transcript, then ask again.`,
      );
      failure.report = { checks: { rejected: [verdict], removedClaims: 0 } };
      return Promise.reject(failure);
    }
    const { text: prose, removedClaims, droppedCitations } = verdict;
    const checks = { rejected: [], removedClaims };
    return Promise.resolve({ summarizer, prose, checks, droppedCitations });
  }
}
