import type { LanguageModel } from 'ai';
import { excerpt } from '#formats';
import { promptFor, SYSTEM_PROMPT } from './prompt.js';
import { SummaryFailure, type Summarizer, type SummaryRequest } from './summarizer.js';

export const LLM_PROVIDERS = ['anthropic', 'openai-compatible'] as const;

export interface LlmSettings {
  readonly provider: (typeof LLM_PROVIDERS)[number];
  readonly model: string;
  readonly baseUrl: string;
  readonly apiKey: string | undefined;
  readonly timeoutMs: number;
}

const MAX_OUTPUT_TOKENS = 4096;

export class LlmSummarizer implements Summarizer {
  readonly name: string;
  readonly isModel = true;

  constructor(private readonly settings: LlmSettings) {
    this.name = `${settings.provider}/${settings.model}`;
  }

  async summarize(request: SummaryRequest, signal: AbortSignal): Promise<string> {
    // Loaded here, since it costs more than the rest of a command line's start-up.
    const { generateText } = await import('ai');
    // The SDK would print its warnings to standard output, in the middle of `--json`.
    globalThis.AI_SDK_LOG_WARNINGS = false;

    const timeout = AbortSignal.timeout(this.settings.timeoutMs);
    const { text, finishReason } = await generateText({
      model: await this.model(),
      system: SYSTEM_PROMPT,
      prompt: promptFor(request),
      maxOutputTokens: MAX_OUTPUT_TOKENS,
      maxRetries: 2,
      abortSignal: AbortSignal.any([signal, timeout]),
    }).catch((error: unknown) => {
      throw timeout.aborted
        ? this.failure(
            `did not answer within ${this.settings.timeoutMs / 1000} seconds`,
            'Raise ANABRANCH_LLM_TIMEOUT_SECONDS',
          )
        : this.explain(error);
    });

    if (
      finishReason === 'length' ||
      finishReason === 'content-filter' ||
      finishReason === 'error'
    ) {
      throw this.failure(
        `was cut off (${finishReason})`,
        'Ask for less with "instructions", or use another model',
      );
    }
    if (text.trim() === '') throw this.failure('gave an empty answer', 'Use another model');
    return text.trim();
  }

  private async model(): Promise<LanguageModel> {
    const { provider, model, baseUrl: baseURL, apiKey } = this.settings;
    if (provider === 'anthropic') {
      const { createAnthropic } = await import('@ai-sdk/anthropic');
      // Without a key of its own, the SDK would send whichever ANTHROPIC_API_KEY it finds.
      return createAnthropic({ baseURL, apiKey: apiKey ?? '' })(model);
    }
    const { createOpenAICompatible } = await import('@ai-sdk/openai-compatible');
    return createOpenAICompatible({ name: provider, baseURL, apiKey })(model);
  }

  private explain(error: unknown): SummaryFailure {
    const last = (error as { lastError?: unknown }).lastError ?? error;
    const { statusCode, message } = last as { statusCode?: number; message: string };
    const { apiKey } = this.settings;
    const said = excerpt(apiKey ? message.replaceAll(apiKey, '[key]') : message, 300);
    const what = statusCode === undefined ? `failed (${said})` : `answered ${statusCode} (${said})`;
    if (statusCode === 401 || statusCode === 403)
      return this.failure(what, 'Check ANABRANCH_LLM_API_KEY');
    if (statusCode === 400 || statusCode === 413) {
      return this.failure(
        what,
        'If the branch is too long for the model, merge it in parts (SOURCE~N first)',
      );
    }
    return this.failure(
      what,
      'Check ANABRANCH_LLM_BASE_URL and ANABRANCH_LLM_MODEL, and that the service is up',
    );
  }

  private failure(what: string, advice: string): SummaryFailure {
    return new SummaryFailure(`The model ${this.name} ${what}. ${advice}, then merge again.`);
  }
}
