// Recognises the events in Copilot CLI's `events.jsonl`.

import { fieldsIn, isFields, type Fields } from '../core/fields.js';

const EVENT_TYPE =
  /^(abort$|(session|user|assistant|tool|system|subagent|skill|hook|permission|external_tool)\.)/;

export const isEvent = (record: Fields): boolean =>
  typeof record.type === 'string' &&
  EVENT_TYPE.test(record.type) &&
  typeof record.id === 'string' &&
  typeof record.timestamp === 'string' &&
  'parentId' in record &&
  isFields(record.data);

export const isSessionStart = ({ type }: Fields): boolean => type === 'session.start';

/** Newer versions mark a sub-agent's event with `agentId`, and older ones with `parentToolCallId`. */
export const isFromSubAgent = ({ agentId, data }: Fields): boolean =>
  Boolean(agentId) || Boolean(fieldsIn(data).parentToolCallId);

/** Whether the data of a `system.message` is the main system prompt, which replaces the one before it. */
export const isSystemPrompt = ({ role = 'system', name }: Fields): boolean =>
  role === 'system' && !name;

/** Whether the data of a `session.compaction_complete` event has a summary, and so changes the context. */
export const hasSummary = ({ success, summaryContent }: Fields): boolean =>
  success === true && Boolean(summaryContent);
