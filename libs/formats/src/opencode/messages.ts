// A message of opencode is `{ info, parts }`. These functions never throw, whatever it holds.

import { fieldsIn, isFields, listIn, type Fields } from '../core/fields.js';

export const infoOf = (message: unknown): Fields => fieldsIn(fieldsIn(message).info);

export const partsOf = (message: unknown): Fields[] =>
  listIn(fieldsIn(message).parts).filter(isFields);

export function isMessage({ info, parts }: Fields): boolean {
  const { id, role } = fieldsIn(info);
  return (
    typeof id === 'string' && (role === 'user' || role === 'assistant') && Array.isArray(parts)
  );
}

/** The part with which a user's message asks for a compaction. */
export const compactionIn = (message: unknown): Fields | undefined =>
  partsOf(message).find(({ type }) => type === 'compaction');

/** Whether the message is the reply to such a request. A user's `summary` is a list of changed files. */
export function isSummary(message: unknown): boolean {
  const { role, summary } = infoOf(message);
  return role === 'assistant' && summary === true;
}

/** Only a summary that was written to its end takes the place of the history. */
export function isFinishedSummary(message: unknown): boolean {
  const { finish, error } = infoOf(message);
  return isSummary(message) && Boolean(finish) && !error;
}

/** opencode inlines text files and folders as text parts, and sends the file part only of other kinds. */
export const isSentFile = ({ type, mime }: Fields): boolean =>
  type === 'file' && mime !== 'text/plain' && mime !== 'application/x-directory';

const KNOWN_PARTS = new Set<unknown>([
  ...['text', 'reasoning', 'file', 'tool', 'subtask', 'compaction', 'step-start'],
  // These are only for the user interface.
  ...['step-finish', 'snapshot', 'patch', 'agent', 'retry'],
]);

export const isKnownPart = ({ type }: Fields): boolean => KNOWN_PARTS.has(type);
