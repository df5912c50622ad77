import { LIMITS, Problem, type Usage } from '#domain';
import type { Fields } from '../core/fields.js';
import type { Part } from '../core/view.js';
import { estimateText } from './text-tokens.js';

const TOKENS_PER_MESSAGE = 4;
/** A flat estimate: providers charge for an image by its size in pixels, and images are not decoded here. */
const TOKENS_PER_MEDIA = 1000;

function estimatePart(part: Part): number {
  switch (part.type) {
    case 'media':
      return TOKENS_PER_MEDIA;
    case 'call':
      return estimateText(part.name) + estimateText(part.input);
    case 'result':
      return estimateParts(part.parts);
    default:
      return estimateText(part.text);
  }
}

const estimateParts = (parts: readonly Part[]): number =>
  parts.reduce((sum, part) => sum + estimatePart(part), 0);

export const estimateMessage = (parts: readonly Part[]): number =>
  TOKENS_PER_MESSAGE + estimateParts(parts);

/** Reads the token counts from a `usage` object of OpenAI, Anthropic or the Vercel AI SDK. */
export function readUsage(usage: Fields): Usage {
  const count = (name: string): number | undefined => {
    const value = usage[name] ?? undefined;
    if (value === undefined || (Number.isSafeInteger(value) && (value as number) >= 0)) {
      return value as number | undefined;
    }
    throw new Problem('invalid_request', `usage.${name} must be a whole number of 0 or more.`);
  };
  // Anthropic leaves cached tokens out of `input_tokens`. The other providers include them.
  const cached =
    (count('cache_read_input_tokens') ?? 0) + (count('cache_creation_input_tokens') ?? 0);
  const uncached = count('input_tokens');
  const inputTokens =
    count('prompt_tokens') ??
    count('inputTokens') ??
    (uncached === undefined ? undefined : uncached + cached);
  const outputTokens =
    count('completion_tokens') ?? count('outputTokens') ?? count('output_tokens') ?? 0;
  if (Math.max(inputTokens ?? 0, outputTokens) > LIMITS.usageTokens) {
    throw new Problem(
      'invalid_request',
      `"usage" counts more than ${LIMITS.usageTokens} input or output tokens. Send the usage of one reply.`,
      { field: 'usage' },
    );
  }
  if (inputTokens !== undefined) return { inputTokens, outputTokens };
  throw new Problem(
    'invalid_request',
    '"usage" has no prompt_tokens, input_tokens or inputTokens. Send the object that the provider gave you, or leave it out.',
  );
}
