import {
  IsIn,
  IsInt,
  IsNumber,
  IsOptional,
  IsString,
  Matches,
  Max,
  Min,
  ValidateBy,
} from 'class-validator';
import { badSetting, isWebAddress, mustBe, readSettings } from '#contract';
import { LLM_PROVIDERS, SMALLEST_WINDOW, type LlmSettings } from '#summarizer';
import { oneOf } from './settings.dto.js';

const BASE_URL = 'an http(s) URL without credentials, such as http://localhost:11434/v1';

export class LlmSettingsDto {
  @IsIn(LLM_PROVIDERS, oneOf(LLM_PROVIDERS)) llmProvider!: LlmSettings['provider'];
  @IsString({ message: 'the name of the model that writes summaries' }) llmModel!: string;
  @IsOptional() @ValidateBy(mustBe(isWebAddress, {}), { message: BASE_URL }) llmBaseUrl?: string;

  @IsOptional()
  @Matches(/^[!-~]+$/, { message: 'without spaces, line breaks or characters outside ASCII' })
  llmApiKey?: string;

  @IsNumber() @Min(0.1) @Max(86_400) llmTimeoutSeconds = 180;
  @IsInt() @Min(0) @Max(20) llmRetries = 3;
  @IsOptional() @IsInt() @Min(SMALLEST_WINDOW) @Max(100_000_000) llmContextWindow?: number;
}

/** Returns undefined if no model is configured. Incomplete settings are refused, so a typo cannot turn the model off. */
export function llmSettings(
  given: Partial<Record<keyof LlmSettingsDto, string>>,
): LlmSettings | undefined {
  if ((given.llmProvider ?? given.llmModel ?? given.llmBaseUrl ?? given.llmApiKey) === undefined)
    return undefined;
  const read = readSettings(LlmSettingsDto, given);
  const { llmProvider: provider, llmBaseUrl: baseUrl, llmApiKey: apiKey } = read;
  const isAnthropic = provider === 'anthropic';
  if (isAnthropic && (baseUrl ?? apiKey) === undefined)
    throw badSetting('llmApiKey', 'must be set for anthropic');
  if (!isAnthropic && baseUrl === undefined) throw badSetting('llmBaseUrl', `must be ${BASE_URL}`);
  return {
    provider,
    model: read.llmModel,
    baseUrl: baseUrl ?? 'https://api.anthropic.com/v1',
    apiKey,
    timeoutMs: Math.round(read.llmTimeoutSeconds * 1000),
    retries: read.llmRetries,
    contextWindow: read.llmContextWindow ?? (isAnthropic ? 200_000 : 32_000),
  };
}
