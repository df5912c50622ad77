// Tells Cline's files from other lists of Anthropic's messages.

import { blocksIn } from '../core/content.js';
import { fieldsIn, isFields, listIn, stringIn, type Fields } from '../core/fields.js';
import { ENVIRONMENT, resultIn, TASK } from './markers.js';

const ROO_FIELDS = ['condenseId', 'condenseParent', 'truncationId', 'truncationParent'];

const textsIn = (message: Fields): string[] =>
  message.role === 'user' ? blocksIn(message).flatMap(({ text }) => stringIn(text) ?? []) : [];

const hasTime = ({ ts }: Fields): boolean => typeof ts === 'number';
const hasTask = (message: Fields): boolean => textsIn(message).some((text) => TASK.test(text));
const hasEnvironment = (message: Fields): boolean =>
  textsIn(message).some((text) => ENVIRONMENT.test(text));
const hasTextResult = (message: Fields): boolean => textsIn(message).some(resultIn);
const hasRooField = (message: Fields): boolean => ROO_FIELDS.some((name) => name in message);

/** A request that Cline sent to OpenAI has the same texts, in that API's messages. */
const isOfAnotherApi = (message: Fields): boolean =>
  ['system', 'developer', 'tool'].includes(stringIn(message.role) ?? '') ||
  'tool_calls' in message ||
  blocksIn(message).some(({ type }) => type === 'image_url' || type === 'input_text');

/** Any program may wrap a task in a tag or give a message a time, so it takes two signs, and one that is Cline's own. */
function hasSigns(messages: readonly Fields[]): boolean {
  const count = (signs: ((message: Fields) => boolean)[]): number =>
    signs.filter((sign) => messages.some(sign)).length;
  const own = count([hasEnvironment, hasTextResult, hasRooField]);
  return own > 0 && own + count([hasTask, hasTime]) > 1 && !messages.some(isOfAnotherApi);
}

/** `api_conversation_history.json`, of the extensions. */
export const isHistory = (value: unknown): boolean => hasSigns(listIn(value).filter(isFields));

/** Recognises one message without its neighbours. It must have a time, which only Cline's own file adds. */
export const isStoredMessage = (record: Fields): boolean => hasTime(record) && hasSigns([record]);

/** `ID.messages.json`, of the SDK and what is built on it. */
export function isSessionFile(value: unknown): boolean {
  const { agent, sessionId, updated_at, messages } = fieldsIn(value);
  return (
    ['lead', 'subagent', 'teammate'].includes(stringIn(agent) ?? '') &&
    typeof sessionId === 'string' &&
    typeof updated_at === 'string' &&
    Array.isArray(messages)
  );
}

/** `ID.compaction.json`, which the SDK keeps beside a session that it has compacted. */
export function isCompactionFile(value: unknown): boolean {
  const { source_message_count, updated_at, messages } = fieldsIn(value);
  return (
    typeof source_message_count === 'number' &&
    typeof updated_at === 'string' &&
    Array.isArray(messages)
  );
}

/** `ui_messages.json`, which holds what the extension showed. */
export function isDisplayFile(value: unknown): boolean {
  const rows = listIn(value).map(fieldsIn);
  const isRow = (row: Fields): boolean =>
    hasTime(row) && (row.type === 'say' || row.type === 'ask') && typeof row[row.type] === 'string';
  return rows.length > 0 && rows.every(isRow);
}
