// Recognises the kinds of record in a Gemini CLI session. These functions never throw, whatever the record.

import { quote } from '#domain';
import { fieldsIn, isFields, type Fields } from '../core/fields.js';

const TYPES = new Set<unknown>(['user', 'gemini', 'info', 'warning', 'error']);

export const warningOfType = ({ type }: Fields): string | undefined =>
  typeof type === 'string' && !TYPES.has(type)
    ? `Messages of the unknown type ${quote(type)} are left out.`
    : undefined;

export const isMessage = (record: Fields): boolean =>
  TYPES.has(record.type) &&
  typeof record.id === 'string' &&
  typeof record.timestamp === 'string' &&
  'content' in record &&
  !('parentId' in record || 'role' in record);

export const namesSession = ({ sessionId, projectHash }: Fields): boolean =>
  typeof sessionId === 'string' && typeof projectHash === 'string';

export const isHeader = (record: Fields): boolean =>
  namesSession(record) && !('messages' in record);

export const isUpdate = (record: Fields): boolean =>
  isFields(record.$set) && Object.keys(record).length === 1;

export const isRewind = ({ $rewindTo }: Fields): boolean => typeof $rewindTo === 'string';

/** Returns the new message list if this is a `$set` record that replaces the whole history. Otherwise undefined. */
export function replacementIn({ $set }: Fields): unknown[] | undefined {
  const { messages } = fieldsIn($set);
  return Array.isArray(messages) ? messages : undefined;
}

/** A record that empties the conversation. The import inserts it where Gemini CLI replaced its history with a summary. */
export const CLEAR_MESSAGES = '{"$set":{"messages":[]}}';

/** Whether the record is a Gemini API `Content` object, which saved chats use instead of session messages. */
export const isContent = ({ role, parts }: Fields): boolean =>
  (role === 'user' || role === 'model') && Array.isArray(parts);

/** Matches the start of the prompt in which Gemini CLI describes the working folder. */
export const SETUP = /^\s*(<session_context>|This is the Gemini CLI\. )/;

/** The tag around the summary that Gemini CLI writes when it compresses its history. */
export const SUMMARY_TAG = '<state_snapshot>';
