export { longestThatFits } from './budget.js';
export { subjectOf } from './calls/calls.js';
export { hasFailed } from './calls/failures.js';
export { GivenSummarizer } from './checks/given-summarizer.js';
export { LlmSummarizer, SMALLEST_WINDOW } from './llm/llm-summarizer.js';
export { LLM_PROVIDERS, type LlmSettings } from './llm/model.js';
export { notesOf, type Notes } from './notes.js';
export * from './summarizer.js';
export { summarize, type Summary } from './summary.js';
