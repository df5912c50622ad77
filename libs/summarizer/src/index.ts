export { ExtractiveSummarizer } from './extractive-summarizer.js';
export { LLM_PROVIDERS, LlmSummarizer, type LlmSettings } from './llm-summarizer.js';
export * from './summarizer.js';
