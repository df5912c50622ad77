// Converts a record to what Gemini CLI sends to its model when it resumes a session or a saved chat.

import { arrayAt, FormatMismatch, objectAt, stringAt } from '../core/checks.js';
import { fieldsIn, listIn, stringIn, type Fields } from '../core/fields.js';
import { textOf, type MessageView, type Part, type ResultPart } from '../core/view.js';
import { BY_ID, BY_NAME, callOf, readParts } from './parts.js';
import { isContent, isRewind, isUpdate, namesSession, replacementIn } from './records.js';

/** Matches the prompts that are dropped on resuming: commands, and context that is rebuilt for each run. */
const NOT_RESUMED = /^\s*([/?]|<session_context>|<hook_context>|$)/;

const isResult = (part: Part): part is ResultPart => part.type === 'result';

function fromUser(parts: Part[], at: string): MessageView | undefined {
  if (parts.some(({ type }) => type === 'call'))
    throw new FormatMismatch(at, 'has a function call, which only the model can make');
  if (parts.length === 0) return undefined;
  return { role: parts.every(isResult) ? 'tool' : 'user', parts };
}

function fromModel(parts: Part[], results: Part[], at: string): MessageView | undefined {
  if (parts.some(isResult))
    throw new FormatMismatch(at, 'has a function response, which only the user can give');
  if (parts.length === 0) return undefined;
  const reply: MessageView = { role: 'assistant', parts };
  if (results.length === 0) return reply;
  const steps: MessageView[] = [reply, { role: 'tool', parts: results }];
  return { role: 'assistant', parts: [...parts, ...results], steps };
}

function thoughtOf(thought: unknown): Part {
  const { subject, description } = fieldsIn(thought);
  const heading = stringIn(subject) ? `**${stringIn(subject)}** ` : '';
  return { type: 'reasoning', text: heading + (stringIn(description) ?? '') };
}

/**
 * Reads a call's `result`: its function response, followed by any files that the tool read. After Gemini CLI has
 * rewritten its history, that field also contains the responses to the reply's other calls.
 */
function resultOfCall(call: Fields, id: string, at: string): ResultPart[] {
  if (!call.result) return [];
  const parts = readParts(call.result, `${at}.result`, BY_ID);
  const own = parts.findIndex((part) => isResult(part) && part.ids[0] === id);
  const [first, ...later] = parts.slice(Math.max(own, 0));
  if (!first) return [];
  const next = later.findIndex(isResult);
  const files = next === -1 ? later : later.slice(0, next);
  const isError =
    call.status === 'error' || call.status === 'cancelled' || (isResult(first) && first.isError);
  const output = isResult(first) ? first.parts : [first];
  return [{ type: 'result', ids: [id], isError, parts: [...output, ...files] }];
}

/** Reads a reply. Its thoughts and calls have their own fields, but may be repeated in its content. */
function reply(message: Fields): MessageView | undefined {
  const content = readParts(message.content ?? '', '.content', BY_ID);
  const hasOwn = (kind: Part['type']): boolean => content.some(({ type }) => type === kind);
  const recorded = arrayAt(message.toolCalls ?? [], '.toolCalls', (element, at) => {
    const fields = objectAt(element, at);
    const call = callOf(fields, at, BY_ID);
    return { call, results: resultOfCall(fields, call.id, at) };
  });
  const thoughts = hasOwn('reasoning') ? [] : listIn(message.thoughts).map(thoughtOf);
  const calls = hasOwn('call') ? [] : recorded.map(({ call }) => call);
  const results = recorded.flatMap((one) => one.results);
  return fromModel([...thoughts, ...content, ...calls], results, '.content');
}

export function viewOfRecord(value: unknown): MessageView | undefined {
  const record = objectAt(value, '');
  if (isContent(record)) {
    const parts = readParts(record.parts, '.parts', BY_NAME);
    return record.role === 'user' ? fromUser(parts, '.parts') : fromModel(parts, [], '.parts');
  }
  if (isRewind(record) || replacementIn(record)?.length) {
    const field = isRewind(record) ? '.$rewindTo' : '.$set.messages';
    throw new FormatMismatch(field, 'changes earlier messages, so only an import can read it');
  }
  if (isUpdate(record) || namesSession(record)) return undefined;
  const type = stringAt(record.type, '.type');
  if (type === 'gemini') return reply(record);
  if (type !== 'user') return undefined;
  const parts = readParts(record.content, '.content', BY_ID);
  const isDropped = parts[0]?.type === 'text' && NOT_RESUMED.test(textOf(parts));
  return isDropped ? undefined : fromUser(parts, '.content');
}
