// Tells which format a message seems to be in, so that a refusal can say so.

import { isFields, stringIn, type Fields } from './fields.js';

const FORMAT_OF_BLOCK = new Map<unknown, string>([
  ['image_url', 'openai-chat'],
  ['input_audio', 'openai-chat'],
  ['tool_use', 'anthropic'],
  ['tool_result', 'anthropic'],
  ['server_tool_use', 'anthropic'],
  ['redacted_thinking', 'anthropic'],
  ['input_text', 'openai-responses'],
  ['output_text', 'openai-responses'],
  ['input_image', 'openai-responses'],
  ['tool-call', 'ai-sdk'],
  ['tool-result', 'ai-sdk'],
  ['toolCall', 'pi'],
]);

const RESPONSES_ITEMS = new Set<unknown>(['function_call', 'function_call_output', 'reasoning']);

/** Other logs have a `callId` too, and an item of any type would fit. */
const AGENTS_ITEM = /_(call|result|output)$|^program$/;

export function formatOfBlock(block: Fields): string | undefined {
  // OpenAI-compatible servers have blocks by these names too, in other shapes.
  const isMedia = (block.type === 'image' || block.type === 'document') && isFields(block.source);
  const isSignedThinking = block.type === 'thinking' && 'signature' in block;
  return isMedia || isSignedThinking ? 'anthropic' : FORMAT_OF_BLOCK.get(block.type);
}

/** Other formats let these pass as unknown blocks, so `formatOfBlock` must not name them. */
const isAiSdkBlock = (block: Fields): boolean =>
  (block.type === 'image' && 'image' in block) ||
  (block.type === 'file' && 'mediaType' in block) ||
  (block.type === 'reasoning' && 'text' in block) ||
  block.type === 'tool-approval-response' ||
  'providerOptions' in block;

export function seemsToBe(message: unknown): string | undefined {
  if (!isFields(message)) return undefined;
  const { role, type, content } = message;
  if ('payload' in message && 'type' in message) return 'codex';
  if ('parentUuid' in message || ('message' in message && 'uuid' in message)) return 'claude-code';
  if (role === 'toolResult' || (type === 'message' && 'message' in message)) return 'pi';
  if ('lc' in message || type === 'human' || type === 'ai') return 'langchain';
  if (type === 'tool' && role === undefined) return 'langchain';
  if (
    ('callId' in message && AGENTS_ITEM.test(stringIn(type) ?? '')) ||
    type === 'hosted_tool_call'
  )
    return 'openai-agents';
  if (RESPONSES_ITEMS.has(type)) return 'openai-responses';
  if ('parts' in message && content === undefined) return 'id' in message ? 'ai-sdk-ui' : undefined;

  const blocks = Array.isArray(content) ? content.filter(isFields) : [];
  const byBlock = blocks.map(formatOfBlock).find((format) => format !== undefined);
  const hasOpenAiFields = 'tool_calls' in message || 'tool_call_id' in message;
  if (byBlock !== undefined) return byBlock;
  if (hasOpenAiFields || role === 'developer' || role === 'function') return 'openai-chat';
  return blocks.some(isAiSdkBlock) ? 'ai-sdk' : undefined;
}
