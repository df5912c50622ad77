// Checks a request as the providers' APIs would. The rules come from their SDKs' types and from the errors that
// their users report, and share no code with the rendering that they judge.

import { anthropicRefusals } from './anthropic-rules.js';
import { openAiRefusals } from './openai-rules.js';

function isWellFormed(value) {
  if (typeof value === 'string') return value.isWellFormed();
  if (typeof value !== 'object' || value === null) return true;
  return Object.entries(value).every(([key, inner]) => key.isWellFormed() && isWellFormed(inner));
}

/** Returns why the provider would refuse a request's `system`, `tools` or `messages`, or undefined. */
export function refusalOf(provider, { system, tools, messages }) {
  const request = { system, tools, messages };
  if (!(messages?.length > 0)) return 'at least one message is required';
  if (!isWellFormed(request)) return 'the body is not valid JSON: no low surrogate in string';
  return (provider === 'anthropic' ? anthropicRefusals : openAiRefusals)(request).next().value;
}
