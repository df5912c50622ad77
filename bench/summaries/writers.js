// Has the product write the summaries that are measured: without a model, and with the configured one.

import { LlmSummarizer, summarize, SummaryFailure } from '#summarizer';
import { llmSettings } from '../../dist/apps/server/src/platform/settings/llm-settings.js';
import { placeOf } from './transcript.js';

export const NO_MODEL = 'extractive';

export function configuredModel() {
  const given = Object.entries(process.env)
    .filter(([name, value]) => name.startsWith('ANABRANCH_LLM_') && value !== '')
    .map(([name, value]) => [
      name
        .replace('ANABRANCH_', '')
        .toLowerCase()
        .replace(/_(.)/g, (_, letter) => letter.toUpperCase()),
      value,
    ]);
  return llmSettings(Object.fromEntries(given));
}

export const rowOf = ({ provider, model }) => `${provider}/${model}`;

/** Summarises the parts in order, each together with the summary of the parts before it. */
async function inTurn(summarizer, material, ends, maxTokens) {
  const [thread] = material.threads;
  const purpose = ends.length === 1 && ends[0] === Infinity ? 'merge' : 'compaction';
  const run = { signal: new AbortController().signal };
  const attempts = [];
  let [earlier, start, summary] = [[], 0, undefined];
  for (const end of ends) {
    const part = thread.messages.filter(
      ({ entry }) => placeOf(entry) >= start && placeOf(entry) < end,
    );
    const threads = [{ ...thread, messages: [...earlier, ...part] }];
    const began = performance.now();
    const note = ({ usage, checks } = {}, failure) =>
      attempts.push({ usage, checks, failure, seconds: (performance.now() - began) / 1000 });
    try {
      summary = await summarize(summarizer, { ...material, threads, purpose, maxTokens }, run);
      note(summary);
    } catch (error) {
      if (!(error instanceof SummaryFailure)) throw error;
      note(error.report, error.message);
      return { text: '', prose: '', attempts };
    }
    const { entry } = threads[0].messages.at(-1);
    const parts = [{ type: 'text', text: summary.text }];
    [earlier, start] = [[{ entry, role: 'assistant', parts, isSummary: true }], end];
  }
  return { text: summary.text, prose: summary.prose, attempts };
}

/** Returns a function that takes the ends of the parts, and returns the summaries keyed by their row names. */
export const writerOf = (material, model, maxTokens) => async (ends) => {
  const { text } = await inTurn(undefined, material, ends, maxTokens);
  const rows = { [NO_MODEL]: { text, isSummary: true, isOurs: true } };
  if (!model) return rows;
  const written = await inTurn(new LlmSummarizer(model), material, ends, maxTokens);
  return {
    [rowOf(model)]: { text: written.text, isSummary: true, isOurs: true, report: written.attempts },
    [`${rowOf(model)}, without the ledger`]: { text: written.prose, isSummary: true },
    ...rows,
  };
};
