import { randomUUID } from 'node:crypto';
import type { LineClaims } from '#domain';
import { membersOf, withMembers } from '#json';
import { anthropicInputs, anthropicView } from '../anthropic.js';
import { fieldsIn, objectAt, stringAt, stringIn, type Fields } from '../fields.js';
import type { Codec, MessageView } from '../view.js';
import { checksum, exactMessageIn, idIn, parentIn } from './lines.js';

/** The `model` of a reply that Claude Code wrote itself. */
const NO_MODEL = '<synthetic>';

const NOTHING_USED = { input_tokens: 0, output_tokens: 0 };

/** Lines without a uuid, and a field that each has. */
const BOOKKEEPING = new Map<unknown, string>([
  ['summary', 'leafUuid'],
  ['file-history-snapshot', 'snapshot'],
  ['queue-operation', 'operation'],
  ['last-prompt', 'sessionId'],
  ['permission-mode', 'sessionId'],
  ['ai-title', 'sessionId'],
  ['custom-title', 'sessionId'],
]);

const NOTICE = /^\s*(<(command|local-command|bash)-[a-z]+>|\[Request interrupted by user)/;

const isNotice = (line: Fields, { parts: [first] }: MessageView): boolean =>
  line.isMeta === true || (first?.type === 'text' && NOTICE.test(first.text));

/** A boundary does nothing until its summary comes, so a damaged summary does not cost the history. */
function claimsOf(line: Fields): LineClaims {
  if (line.subtype === 'compact_boundary') return { parent: idIn(line.logicalParentUuid) };
  return {
    parent: parentIn(line.parentUuid),
    compacts: line.isCompactSummary === true ? {} : undefined,
    interjects: line.type === 'attachment' || undefined,
  };
}

/** A line around a message, which is JSON text. It has no parent until it is exported. */
export function claudeCodeLine(role: string, content: string): string {
  const uuid = randomUUID();
  const fields = { isSidechain: false, type: role, uuid, timestamp: new Date().toISOString() };
  const reply = {
    id: `msg_${uuid.replaceAll('-', '')}`,
    type: 'message',
    model: NO_MODEL,
    stop_reason: 'end_turn',
    stop_sequence: null,
    usage: NOTHING_USED,
  };
  const message = JSON.stringify({ role, ...(role === 'assistant' ? reply : {}) });
  return `${JSON.stringify(fields).slice(0, -1)},"message":${message.slice(0, -1)},"content":${content}}}`;
}

/** Claude Code takes the last reply's usage for the context's size, and compacts if that is large. */
export function withoutUsage(line: string): string {
  const message = exactMessageIn(line);
  if (!message.startsWith('{') || !membersOf(message).has('usage')) return line;
  const usage = JSON.stringify(NOTHING_USED);
  return withMembers(line, { message: withMembers(message, { usage }) });
}

export const claudeCode: Codec = {
  joinsReplies: true,

  view(value) {
    const line = objectAt(value, '');
    const type = stringAt(line.type, '.type');
    // What the user types while a tool runs.
    const { type: attached, prompt } = fieldsIn(line.attachment);
    if (attached === 'queued_command')
      return anthropicView({ role: 'user', content: prompt }, '.attachment');
    if (type !== 'user' && type !== 'assistant') return undefined;
    return { ...anthropicView(line.message, '.message'), aborted: line.isApiErrorMessage === true };
  },

  textMessage: (role, text) =>
    claudeCodeLine(role, JSON.stringify(role === 'user' ? text : [{ type: 'text', text }])),

  exactInputs: (line) => anthropicInputs(exactMessageIn(line)),

  log: {
    owns: (record) =>
      typeof record.type === 'string' &&
      ('parentUuid' in record ||
        ('uuid' in record && 'message' in record) ||
        (BOOKKEEPING.get(record.type) ?? 'parentUuid') in record),

    read(line, view) {
      const message = fieldsIn(line.message);
      const isReply = view?.role === 'assistant';
      const isMadeUp = isReply ? message.model === NO_MODEL : view && isNotice(line, view);
      const model = isReply && !isMadeUp ? stringIn(message.model) : undefined;
      const keepFrom = idIn(fieldsIn(fieldsIn(line.compactMetadata).preservedSegment).headUuid);
      return {
        facts: {
          id: idIn(line.uuid),
          says: view && checksum(message.content ?? line.attachment),
          reply: isReply && typeof message.id === 'string' ? checksum(message.id) : undefined,
          aside: isMadeUp ? true : undefined,
          sidechain: line.isSidechain === true ? true : undefined,
          ...(keepFrom !== undefined && { keepFrom }),
        },
        claims: claimsOf(line),
        settings: { model },
      };
    },
  },
};
