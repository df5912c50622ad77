// Accessors for an opencode message, `{ info, parts }`. They never throw, whatever the message contains.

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

/** Finds the part with which a user message requests a compaction. */
export const compactionIn = (message: unknown): Fields | undefined =>
  partsOf(message).find(({ type }) => type === 'compaction');

/** Whether the message is a compaction's summary. On a user message, `summary` lists changed files instead. */
export function isSummary(message: unknown): boolean {
  const { role, summary } = infoOf(message);
  return role === 'assistant' && summary === true;
}

/** Whether the summary was completed without an error. Only then does it replace the history. */
export function isFinishedSummary(message: unknown): boolean {
  const { finish, error } = infoOf(message);
  return isSummary(message) && Boolean(finish) && !error;
}

/** Whether the part is sent as a file. opencode sends text files and folders as text parts instead. */
export const isSentFile = ({ type, mime }: Fields): boolean =>
  type === 'file' && mime !== 'text/plain' && mime !== 'application/x-directory';

const KNOWN_PARTS = new Set<unknown>([
  ...['text', 'reasoning', 'file', 'tool', 'subtask', 'compaction', 'step-start'],
  // The remaining types are only for the user interface.
  ...['step-finish', 'snapshot', 'patch', 'agent', 'retry'],
]);

export const isKnownPart = ({ type }: Fields): boolean => KNOWN_PARTS.has(type);
