// Distinguishes Cline's files from other lists of Anthropic messages.

import { blocksIn } from '../core/content.js';
import { fieldsIn, isFields, listIn, objectsIn, stringIn, type Fields } from '../core/fields.js';
import { textsOf } from '../shared/blocks.js';
import { ENVIRONMENT, resultIn, TASK } from './markers.js';

const ROO_FIELDS = ['condenseId', 'condenseParent', 'truncationId', 'truncationParent'];

const textsIn = (message: Fields): string[] =>
  message.role === 'user' ? textsOf(message.content) : [];

const hasTime = ({ ts }: Fields): boolean => typeof ts === 'number';
const hasTask = (message: Fields): boolean => textsIn(message).some((text) => TASK.test(text));
const hasEnvironment = (message: Fields): boolean =>
  textsIn(message).some((text) => ENVIRONMENT.test(text));
const hasTextResult = (message: Fields): boolean => textsIn(message).some(resultIn);
const hasRooField = (message: Fields): boolean => ROO_FIELDS.some((name) => name in message);

/** Whether the message is in an OpenAI format. Cline's prompt texts appear in those too, but they are not Cline's files. */
const isOfAnotherApi = (message: Fields): boolean =>
  ['system', 'developer', 'tool'].includes(stringIn(message.role) ?? '') ||
  'tool_calls' in message ||
  blocksIn(message).some(({ type }) => type === 'image_url' || type === 'input_text');

/** Whether the messages show two signs of Cline, one of them unique to it, since any program may use `<task>` or timestamps. */
function looksLikeCline(messages: readonly Fields[]): boolean {
  const count = (signs: ((message: Fields) => boolean)[]): number =>
    signs.filter((sign) => messages.some(sign)).length;
  const own = count([hasEnvironment, hasTextResult, hasRooField]);
  return own > 0 && own + count([hasTask, hasTime]) > 1 && !messages.some(isOfAnotherApi);
}

/** Whether the value is the `api_conversation_history.json` of one of the editor extensions. */
export const isHistory = (value: unknown): boolean =>
  looksLikeCline(listIn(value).filter(isFields));

/** Whether a single message comes from one of Cline's files. Cline adds a timestamp only to the messages that it saves. */
export const isStoredMessage = (record: Fields): boolean =>
  hasTime(record) && looksLikeCline([record]);

/** Whether the value is an `ID.messages.json` file, written by Cline's SDK and programs built on it. */
export function isSessionFile(value: unknown): boolean {
  const { agent, sessionId, updated_at, messages } = fieldsIn(value);
  return (
    ['lead', 'subagent', 'teammate'].includes(stringIn(agent) ?? '') &&
    typeof sessionId === 'string' &&
    typeof updated_at === 'string' &&
    Array.isArray(messages)
  );
}

/** Whether the value is an `ID.compaction.json` file, which the SDK keeps beside a compacted session. */
export function isCompactionFile(value: unknown): boolean {
  const { source_message_count, updated_at, messages } = fieldsIn(value);
  return (
    typeof source_message_count === 'number' &&
    typeof updated_at === 'string' &&
    Array.isArray(messages)
  );
}

/** Whether the value is a `ui_messages.json` file, which records what the extension displayed. */
export function isDisplayFile(value: unknown): boolean {
  const rows = objectsIn(value);
  const isRow = (row: Fields): boolean =>
    hasTime(row) && (row.type === 'say' || row.type === 'ask') && typeof row[row.type] === 'string';
  return rows.length > 0 && rows.every(isRow);
}
