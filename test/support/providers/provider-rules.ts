// What the providers' APIs refuse. The rules come from their SDKs' types and from the errors that
// their users report, and share no code with the rendering that they judge.

import { anthropicRefusals } from './anthropic-rules.js';
import { openAiRefusals } from './openai-rules.js';

function isWellFormed(value) {
  if (typeof value === 'string') return value.isWellFormed();
  if (typeof value !== 'object' || value === null) return true;
  return Object.entries(value).every(([key, inner]) => key.isWellFormed() && isWellFormed(inner));
}

/** The first complaint about the `system`, `tools` and `messages` of a request, if there is one. */
export function refusalOf(provider, { system, tools, messages }) {
  const request = { system, tools, messages };
  if (!(messages?.length > 0)) return 'at least one message is required';
  if (!isWellFormed(request)) return 'the body is not valid JSON: no low surrogate in string';
  return (provider === 'anthropic' ? anthropicRefusals : openAiRefusals)(request).next().value;
}
