// The kinds of record in a session of Gemini CLI. These functions never throw, whatever a record holds.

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

/** The messages that an update puts in the place of all before it. */
export function replacementIn({ $set }: Fields): unknown[] | undefined {
  const { messages } = fieldsIn($set);
  return Array.isArray(messages) ? messages : undefined;
}

/** The update that empties the conversation. It is stored where Gemini CLI compressed its history. */
export const CLEARING = '{"$set":{"messages":[]}}';

/** Saved chats hold the `Content` objects of the Gemini API, and not the messages of a session. */
export const isContent = ({ role, parts }: Fields): boolean =>
  (role === 'user' || role === 'model') && Array.isArray(parts);

/** How the prompt starts in which Gemini CLI describes the working folder. */
export const SETUP = /^\s*(<session_context>|This is the Gemini CLI\. )/;

/** The tag around the summary that a compression leaves. */
export const SUMMARY_TAG = '<state_snapshot>';
