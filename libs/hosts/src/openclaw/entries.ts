// The context at an entry of the store, as entries for OpenClaw's transcript.

import type { Session } from '#client';
import { codecOf, isFields, textOf, viewOf, type Fields, type Part } from '#formats';
import type { Entry } from './plugin/protocol.js';
import { withoutImageFiles } from './transcript/images.js';

const FORMAT = 'openclaw';
const NO_TOKENS = { input: 0, output: 0, cacheRead: 0, cacheWrite: 0 };
const NO_USAGE = { ...NO_TOKENS, totalTokens: 0, cost: { ...NO_TOKENS, total: 0 } };

function describe(part: Part): string {
  if (part.type === 'call') return `[Called ${part.name} with ${part.input}]`;
  if (part.type === 'result') return `[Result: ${part.parts.map(describe).join('\n')}]`;
  return part.type === 'media' ? `[${part.kind}]` : textOf([part]);
}

/** A message that another program appended becomes text, since OpenClaw does not have its tools. */
function converted(message: unknown, format: string, id: string): Fields[] {
  const { role = 'user', parts = [] } = viewOf(format, message) ?? {};
  const text = parts.map(describe).filter(Boolean).join('\n');
  if (text === '') return [];
  const line = codecOf(FORMAT).textMessage(role === 'assistant' ? role : 'user', text);
  return [{ ...(JSON.parse(line) as Fields), id }];
}

/**
 * A copy's usage would count twice in OpenClaw's costs, and is not that of its new context. Anthropic
 * refuses thinking that was signed after other messages.
 */
function asCopy(stored: Fields): Fields {
  const { idempotencyKey, ...message } = withoutImageFiles(stored);
  if (message.role !== 'assistant' || !Array.isArray(message.content)) return message;
  const isSigned = (block: unknown): boolean =>
    message.api === 'anthropic-messages' && isFields(block) && block.type === 'thinking';
  const content = message.content.filter((block) => !isSigned(block));
  return { ...message, content, usage: NO_USAGE };
}

/** A context starts with the summary, but a transcript has it after the messages that were kept. */
function inTranscriptOrder(entries: readonly Entry[]): readonly Entry[] {
  const [first, ...rest] = entries;
  if (first?.type !== 'compaction') return entries;
  const later = rest.findIndex(({ timestamp = '' }) => timestamp > (first.timestamp ?? ''));
  const kept = later < 0 ? rest : rest.slice(0, later);
  const firstKeptEntryId = (kept[0] ?? first).id;
  return [...kept, { ...first, firstKeptEntryId }, ...rest.slice(kept.length)];
}

export async function entriesAt(session: Session, ref: string): Promise<readonly Entry[]> {
  const { messages, formats, entries: ids } = await session.context({ ref });
  const lines = messages.flatMap((message, at) => {
    const [format = FORMAT, id] = [formats[at], `${ids[at] ?? ref}:${at}`];
    if (format !== FORMAT || !isFields(message)) return converted(message, format, id);
    const copy = isFields(message.message) && { message: asCopy(message.message) };
    return { id, timestamp: new Date().toISOString(), ...message, ...copy, appendMode: undefined };
  });
  return inTranscriptOrder(lines as unknown as Entry[]);
}
