// Converts between the SDK's items and the JSON text that they are stored as.

import { Buffer } from 'node:buffer';
import type { AgentInputItem } from '@openai/agents';
import { AnabranchError } from '#client';
import { invalid } from '../errors.js';
import { canonicalJson, isFields, type Fields } from '../fields.js';

export const FORMAT = 'openai-agents';

/** Bytes are stored as `{"$bytes": base64}`. A user's object of that shape is escaped with one more `$`. */
function tagged(value: unknown): [tag: string, value: unknown] | undefined {
  const [only, other] = isFields(value) ? Object.entries(value) : [];
  return only && !other && /^\$+bytes$/.test(only[0]) ? only : undefined;
}

function replacer(this: Fields, key: string, value: unknown): unknown {
  // Read the original value, because `toJSON` has already turned a Buffer in `value` into a list of numbers.
  const given = this[key];
  if (ArrayBuffer.isView(given)) {
    const bytes = Buffer.from(given.buffer, given.byteOffset, given.byteLength);
    return { $bytes: bytes.toString('base64') };
  }
  const lookalike = tagged(value);
  return lookalike ? { [`$${lookalike[0]}`]: lookalike[1] } : value;
}

function reviver(_: string, value: unknown): unknown {
  const [tag, inner] = tagged(value) ?? [];
  if (tag === undefined) return value;
  if (tag !== '$bytes') return { [tag.slice(1)]: inner };
  return typeof inner === 'string' ? new Uint8Array(Buffer.from(inner, 'base64')) : value;
}

export function textOf(item: AgentInputItem): string {
  try {
    if (isFields(item)) return JSON.stringify(item, replacer);
  } catch {
    // Fall through to our own error, because the one from JSON.stringify would quote the item.
  }
  throw invalid('An item must be an object of JSON values and bytes, without a cycle or a BigInt.');
}

export const itemOf = (text: string): AgentInputItem =>
  JSON.parse(text, text.includes('$bytes"') ? reviver : undefined) as AgentInputItem;

/** Returns one text for a list of items, which does not depend on the order of their keys. */
export const canonical = (texts: readonly string[]): string =>
  canonicalJson(JSON.parse(`[${texts.join()}]`));

const TEXT_BLOCKS: readonly unknown[] = ['text', 'input_text', 'output_text'];

function plainText({ content, tool_calls, function_call }: Fields): string | undefined {
  if (tool_calls ?? function_call) return undefined;
  if (!Array.isArray(content)) return typeof content === 'string' ? content : undefined;
  const texts = content.filter(isFields).filter(({ type }) => TEXT_BLOCKS.includes(type));
  return texts.length === content.length ? texts.map(({ text }) => text).join('\n') : undefined;
}

/** Converts a stored message to the JSON of an Agents SDK item. Throws if it is in another format and is not plain text. */
export function asItemText(message: Fields, format: string, entry: string): string {
  const role = message.role === 'developer' ? 'system' : message.role;
  const isReplyAsString = role === 'assistant' && typeof message.content === 'string';
  if (format === FORMAT && !isReplyAsString) return JSON.stringify(message);

  const text = plainText(message);
  if (text !== undefined && (role === 'user' || role === 'system'))
    return textOf({ type: 'message', role, content: text });
  if (text !== undefined && role === 'assistant') {
    const content = [{ type: 'output_text' as const, text }];
    return textOf({ type: 'message', role, status: 'completed', content });
  }
  throw new AnabranchError(
    'invalid_request',
    `${entry} is a ${format} message with more than text, which the Agents SDK cannot be given. Restore to before it, or compact the branch.`,
    { entry, format },
  );
}

const RESULTS: readonly unknown[] = [
  'function_call_result',
  'computer_call_result',
  'shell_call_output',
  'apply_patch_call_output',
];

/** Returns the call ids of results that have no call before them. */
export function orphansIn(items: readonly AgentInputItem[]): string[] {
  const calls = new Set<string>();
  return items.flatMap((item) => {
    if (!('callId' in item) || typeof item.callId !== 'string') return [];
    if (!RESULTS.includes(item.type)) calls.add(item.callId);
    return calls.has(item.callId) ? [] : [item.callId];
  });
}

export const isSystem = (item: AgentInputItem): boolean => 'role' in item && item.role === 'system';
