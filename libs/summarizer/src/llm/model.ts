import { setTimeout as sleep } from 'node:timers/promises';
import type { LanguageModel } from 'ai';
import { estimateText, excerpt } from '#formats';
import { SummaryFailure } from '../summarizer.js';
import { adviceFor, readRefusal, type Refusal } from './refusals.js';

export const LLM_PROVIDERS = ['anthropic', 'openai-compatible'] as const;

export interface LlmSettings {
  readonly provider: (typeof LLM_PROVIDERS)[number];
  readonly model: string;
  readonly baseUrl: string;
  readonly apiKey: string | undefined;
  /** For each call. */
  readonly timeoutMs: number;
  readonly retries: number;
  readonly contextWindow: number;
}

export interface Question {
  readonly system: string;
  readonly prompt: string;
  readonly maxOutputTokens: number;
  /** If absent, the server's default applies. */
  readonly temperature?: number;
}

/** The question did not fit the model's window. A shorter one may. */
export class TooLong extends SummaryFailure {}

/** The answer ran out of room before it ended. */
export class CutOff extends SummaryFailure {
  constructor(
    message: string,
    /** The answer so far, without reasoning. It is empty if reasoning took all the room. */
    readonly text: string,
  ) {
    super(message);
  }
}

const FIRST_PAUSE_MS = 500;
const LONGEST_PAUSE_MS = 30_000;
const LONGEST_RETRY_AFTER_MS = 300_000;

/** As servers spell them. The SDK's own reasons put cut-off answers among the whole ones. */
const ENDS_WHOLE = /^(?:stop|end_turn|stop_sequence|eos|eos_token|complete|)$/i;
const ENDS_BY_A_FAULT = /^(?:error|abort|insufficient_system_resource)$/i;
/** Some servers leave reasoning in the answer, and some have its opening tag in the prompt. */
const REASONING = /^\s*<think>[^]*?(?:<\/think>|$)|^[^]*?\n<\/think>(?=\n|$)/;

/** One job's calls of one model. Each gives a whole answer, which may be empty, or throws. */
export class Model {
  readonly name: string;
  readonly usage = { inputTokens: 0, outputTokens: 0, calls: 0 };
  private wantsCompletionTokens = false;

  constructor(
    private readonly settings: LlmSettings,
    private readonly signal: AbortSignal,
  ) {
    this.name = `${settings.provider}/${settings.model}`;
  }

  async ask(question: Question): Promise<string> {
    for (let retries = 0; ;) {
      const timeout = AbortSignal.timeout(this.settings.timeoutMs);
      try {
        return await this.askOnce(question, timeout);
      } catch (error) {
        this.signal.throwIfAborted();
        if (error instanceof SummaryFailure) throw error;
        const refusal = readRefusal(error, timeout.aborted);
        // OpenAI's reasoning models know the limit by another name than other servers do.
        if (refusal.kind === 'parameter' && !this.wantsCompletionTokens) {
          this.wantsCompletionTokens = true;
          continue;
        }
        const { isPassing, retryAfterMs = 0 } = refusal;
        if (
          !isPassing ||
          retries === this.settings.retries ||
          retryAfterMs > LONGEST_RETRY_AFTER_MS
        ) {
          throw this.explain(refusal, retries + 1);
        }
        const pauseMs = Math.min(FIRST_PAUSE_MS * 2 ** retries++, LONGEST_PAUSE_MS);
        await sleep(Math.max(retryAfterMs, pauseMs) + (Math.random() * pauseMs) / 2, undefined, {
          signal: this.signal,
        });
      }
    }
  }

  failure(what: string, advice: string, Kind = SummaryFailure): SummaryFailure {
    return new Kind(`The model ${this.name} ${what}. ${advice}, then ask again.`);
  }

  private async askOnce(question: Question, timeout: AbortSignal): Promise<string> {
    // Loaded here, since it costs more than the rest of a command line's start-up.
    const { generateText } = await import('ai');
    // The SDK would print its warnings to standard output, in the middle of `--json`.
    globalThis.AI_SDK_LOG_WARNINGS = false;
    const {
      text,
      finishReason,
      rawFinishReason = '',
      usage,
    } = await generateText({
      ...question,
      model: await this.sdkModel(),
      // Its own retries have one timer for them all.
      maxRetries: 0,
      abortSignal: AbortSignal.any([this.signal, timeout]),
    });
    const { inputTokens = 0, outputTokens = 0 } = usage;
    this.usage.calls++;
    this.usage.inputTokens += inputTokens;
    this.usage.outputTokens += outputTokens;

    if (wasCutToFit(inputTokens, estimateText(question.system + question.prompt))) {
      throw this.failure(`read only ${inputTokens} tokens`, 'Give it a larger window', TooLong);
    }
    if (ENDS_BY_A_FAULT.test(rawFinishReason))
      throw new Error(`its answer was cut off: ${rawFinishReason}`);
    const answer = text.replace(REASONING, '').trim();
    if (finishReason === 'length') {
      const { message } = this.failure(
        'was cut off (length)',
        'Give it a larger window and raise ANABRANCH_LLM_CONTEXT_WINDOW, or use another model',
      );
      throw new CutOff(message, answer);
    }
    if (!ENDS_WHOLE.test(rawFinishReason) || finishReason === 'content-filter') {
      const reason = finishReason === 'content-filter' ? finishReason : rawFinishReason;
      throw this.failure(`was cut off (${excerpt(reason, 40)})`, 'Use another model');
    }
    return answer;
  }

  private async sdkModel(): Promise<LanguageModel> {
    const { provider, model, baseUrl: baseURL, apiKey } = this.settings;
    if (provider === 'anthropic') {
      const { createAnthropic } = await import('@ai-sdk/anthropic');
      // Without a key of its own, the SDK would send whichever ANTHROPIC_API_KEY it finds.
      return createAnthropic({ baseURL, apiKey: apiKey ?? '' })(model);
    }
    const { createOpenAICompatible } = await import('@ai-sdk/openai-compatible');
    const transformRequestBody = ({
      max_tokens,
      ...body
    }: Record<string, unknown>): Record<string, unknown> => ({
      ...body,
      [this.wantsCompletionTokens ? 'max_completion_tokens' : 'max_tokens']: max_tokens,
    });
    return createOpenAICompatible({ name: provider, baseURL, apiKey, transformRequestBody })(model);
  }

  private explain(refusal: Refusal, tries: number): SummaryFailure {
    const { kind, status, message } = refusal;
    const { apiKey, timeoutMs } = this.settings;
    const said = excerpt(apiKey ? message.replaceAll(apiKey, '[key]') : message, 300);
    let what = status === undefined ? `failed (${said})` : `answered ${status} (${said})`;
    if (kind === 'timeout') what = `did not answer within ${timeoutMs / 1000} seconds`;
    if (tries > 1) what += `, on the last of ${tries} tries`;
    return this.failure(what, adviceFor(refusal), kind === 'too long' ? TooLong : SummaryFailure);
  }
}

/** Ollama drops what does not fit without a word. Its count then stops at about a power of two. */
function wasCutToFit(counted: number, estimated: number): boolean {
  const window = 2 ** Math.round(Math.log2(counted));
  return window >= 2048 && Math.abs(counted - window) <= window / 100 && estimated > counted * 1.1;
}
