import { LLM_PROVIDERS, SMALLEST_WINDOW, type LlmSettings } from '#summarizer';
import { milliseconds, oneOf, wholeNumber, wrong, type GivenSettings } from './given.js';

/** Half a configuration is refused: it must not end in an extractive summary that nobody wanted. */
export function llmSettings(given: GivenSettings): LlmSettings | undefined {
  const { llmProvider, llmModel: model, llmBaseUrl, llmApiKey: apiKey } = given;
  if ((llmProvider ?? model ?? llmBaseUrl ?? apiKey) === undefined) return undefined;

  const provider = oneOf('LLM_PROVIDER', llmProvider, LLM_PROVIDERS);
  if (model === undefined) throw wrong('LLM_MODEL', 'must name the model that writes summaries');
  if (provider === 'anthropic' && (llmBaseUrl ?? apiKey) === undefined) {
    throw wrong('LLM_API_KEY', 'must be set for anthropic');
  }
  if (apiKey !== undefined && !/^[!-~]+$/.test(apiKey)) {
    throw wrong('LLM_API_KEY', 'must not hold spaces, line breaks or characters outside ASCII');
  }
  const baseUrl = llmBaseUrl ?? (provider === 'anthropic' ? 'https://api.anthropic.com/v1' : '');
  const url = URL.canParse(baseUrl) ? new URL(baseUrl) : undefined;
  if (!url || !/^https?:$/.test(url.protocol) || url.username || url.password) {
    throw wrong(
      'LLM_BASE_URL',
      'must be an http(s) URL without credentials, such as http://localhost:11434/v1',
    );
  }
  const usualWindow = provider === 'anthropic' ? 200_000 : 32_000;
  return {
    provider,
    model,
    baseUrl,
    apiKey,
    timeoutMs: milliseconds('LLM_TIMEOUT_SECONDS', given.llmTimeoutSeconds ?? 180),
    retries: wholeNumber('LLM_RETRIES', given.llmRetries ?? 3, 0, 20),
    contextWindow: wholeNumber(
      'LLM_CONTEXT_WINDOW',
      given.llmContextWindow ?? usualWindow,
      SMALLEST_WINDOW,
      100_000_000,
    ),
  };
}
