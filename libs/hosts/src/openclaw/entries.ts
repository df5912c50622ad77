// Converts the stored context at a ref into entries for OpenClaw's transcript.

import type { Session } from '#client';
import { codecOf, isFields, textOf, viewOf, type Fields, type Part } from '#formats';
import type { Entry } from './plugin/protocol.js';
import { withoutImageFiles } from './transcript/images.js';

const FORMAT = 'openclaw';
const NO_TOKENS = { input: 0, output: 0, cacheRead: 0, cacheWrite: 0 };
const NO_USAGE = { ...NO_TOKENS, totalTokens: 0, cost: { ...NO_TOKENS, total: 0 } };

interface ContextLine {
  readonly line: Entry;
  /** The id, such as `e12`, under which Anabranch has stored this transcript line. */
  readonly storedAs?: string;
}

function describe(part: Part): string {
  if (part.type === 'call') return `[Called ${part.name} with ${part.input}]`;
  if (part.type === 'result') return `[Result: ${part.parts.map(describe).join('\n')}]`;
  return part.type === 'media' ? `[${part.kind}]` : textOf([part]);
}

/** Converts a message of another format to plain text, because OpenClaw does not have that program's tools. */
function asTextLines(message: unknown, format: string, id: string): Fields[] {
  const { role = 'user', parts = [] } = viewOf(format, message) ?? {};
  const text = parts.map(describe).filter(Boolean).join('\n');
  if (text === '') return [];
  const line = codecOf(FORMAT).textMessage(role === 'assistant' ? role : 'user', text);
  return [{ ...(JSON.parse(line) as Fields), id }];
}

/**
 * Cleans a stored message for loading. Its usage is zeroed, or OpenClaw would count the cost twice and misjudge the
 * context's size. Signed thinking is removed, because Anthropic refuses it once the messages before it have changed.
 */
function asCopy(stored: Fields): Fields {
  const { idempotencyKey, ...message } = withoutImageFiles(stored);
  if (message.role !== 'assistant' || !Array.isArray(message.content)) return message;
  const isSigned = (block: unknown): boolean =>
    message.api === 'anthropic-messages' && isFields(block) && block.type === 'thinking';
  const content = message.content.filter((block) => !isSigned(block));
  return { ...message, content, usage: NO_USAGE };
}

/** Returns the number in an entry id such as `e12`. The store numbers entries in the order in which it gets them. */
const numberOf = (id = ''): number => Number(id.slice(1));

/**
 * Reorders a compacted context as OpenClaw's transcript has it: first the messages that the compaction kept, then the summary,
 * then newer messages. Ids tell kept messages from newer ones. Timestamps cannot, as a merged message keeps its old time.
 */
function inTranscriptOrder(contextLines: readonly ContextLine[]): readonly Entry[] {
  const entries = contextLines.map(({ line }) => line);
  const [first, ...rest] = entries;
  if (first?.type !== 'compaction') return entries;
  const compactedAt = numberOf(contextLines[0]?.storedAs);
  const later = contextLines.slice(1).findIndex(({ storedAs }) => numberOf(storedAs) > compactedAt);
  const kept = later < 0 ? rest : rest.slice(0, later);
  const firstKeptEntryId = (kept[0] ?? first).id;
  return [...kept, { ...first, firstKeptEntryId }, ...rest.slice(kept.length)];
}

function linesFor(message: unknown, format: string, id: string): Fields[] {
  if (format !== FORMAT || !isFields(message)) return asTextLines(message, format, id);
  const copy = isFields(message.message) && { message: asCopy(message.message) };
  return [{ id, timestamp: new Date().toISOString(), ...message, ...copy, appendMode: undefined }];
}

export async function entriesAt(session: Session, ref: string): Promise<readonly Entry[]> {
  const { messages, formats, entries: ids } = await session.context({ ref });
  const contextLines = messages.flatMap((message, at) => {
    const lines = linesFor(message, formats[at] ?? FORMAT, `${ids[at] ?? ref}:${at}`);
    return lines.map((line) => ({ line: line as unknown as Entry, storedAs: ids[at] }));
  });
  return inTranscriptOrder(contextLines);
}
