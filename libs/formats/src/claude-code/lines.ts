// Recognises the lines of a Claude Code transcript file, and writes new lines.

import { randomUUID } from 'node:crypto';
import { arrayOf, elementsOf, membersOf, withMembers } from '#json';
import { fieldsIn, type Fields } from '../core/fields.js';
import { exactMessageIn } from '../json/exact.js';

export const FORMAT = 'claude-code';

/** The `model` of a reply that Claude Code wrote itself. */
export const SYNTHETIC_MODEL = '<synthetic>';

const ZERO_USAGE = { input_tokens: 0, output_tokens: 0 };

/** The types of metadata line that have no uuid, each with a field that identifies it. */
const METADATA_TYPES = new Map<unknown, string>([
  ['summary', 'leafUuid'],
  ['file-history-snapshot', 'snapshot'],
  ['queue-operation', 'operation'],
  ['last-prompt', 'sessionId'],
  ['permission-mode', 'sessionId'],
  ['ai-title', 'sessionId'],
  ['custom-title', 'sessionId'],
  ['fork-context-ref', 'parentSessionId'],
]);

export const isClaudeCodeLine = (record: Fields): boolean =>
  typeof record.type === 'string' &&
  ('parentUuid' in record ||
    ('uuid' in record && 'message' in record) ||
    (METADATA_TYPES.get(record.type) ?? 'parentUuid') in record);

/** Builds a log line for a message whose `content` is JSON text. The line gets its parent when exported. */
export function claudeCodeLine(role: string, content: string): string {
  const uuid = randomUUID();
  const fields = { isSidechain: false, type: role, uuid, timestamp: new Date().toISOString() };
  const reply = {
    id: `msg_${uuid.replaceAll('-', '')}`,
    type: 'message',
    model: SYNTHETIC_MODEL,
    stop_reason: 'end_turn',
    stop_sequence: null,
    usage: ZERO_USAGE,
  };
  const message = JSON.stringify({ role, ...(role === 'assistant' ? reply : {}) });
  return `${JSON.stringify(fields).slice(0, -1)},"message":${message.slice(0, -1)},"content":${content}}}`;
}

/** Zeroes a reply's `usage`. Claude Code takes it for the context's size, and compacts if it is large. */
export function withoutUsage(line: string): string {
  const message = exactMessageIn(line);
  if (!message.startsWith('{') || !membersOf(message).has('usage')) return line;
  const usage = JSON.stringify(ZERO_USAGE);
  return withMembers(line, { message: withMembers(message, { usage }) });
}

const isThinking = (block: unknown): boolean =>
  ['thinking', 'redacted_thinking'].includes(fieldsIn(block).type as string);

/** Removes a line's thinking blocks. Returns undefined if no other content is left. */
export function withoutThinking(line: string, { message }: Fields): string | undefined {
  const { content } = fieldsIn(message);
  if (!Array.isArray(content) || !content.some(isThinking)) return line;
  const exact = exactMessageIn(line);
  const blocks = [...elementsOf(membersOf(exact).get('content') ?? '[]')];
  const kept = blocks.filter((_, at) => !isThinking(content[at]));
  if (kept.length === 0) return undefined;
  return withMembers(line, { message: withMembers(exact, { content: arrayOf(kept) }) });
}
