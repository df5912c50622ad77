// Converts an event to the message that Copilot CLI builds from it when it replays its log.

import { arrayAt, FormatMismatch, objectAt, stringAt } from '../core/checks.js';
import { fieldsIn, isAbsent, stringIn, stringOrJson, type Fields } from '../core/fields.js';
import { textPart, userMessage, type MessageView, type Part } from '../core/view.js';
import { readCall } from '../shared/blocks.js';
import { attachedToPrompt, attachedToResult } from './attachments.js';
import { hasSummary, isSystemPrompt } from './events.js';

const contentOf = (data: Fields): string => stringAt(data.content, '.data.content');

function prompt(data: Fields): MessageView {
  const wrapped = stringIn(data.transformedContent);
  const words: Part =
    wrapped === undefined
      ? textPart(contentOf(data))
      : { type: 'text', text: wrapped, said: stringIn(data.content) };
  return { role: 'user', parts: [words, ...attachedToPrompt(data)] };
}

function reply(data: Fields): MessageView {
  const calls = arrayAt(data.toolRequests ?? [], '.data.toolRequests', (element, at): Part => {
    const request = objectAt(element, at);
    return readCall(request, at, ['toolCallId', 'name'], stringOrJson(request.arguments ?? {}));
  });
  const reasoning = stringIn(data.reasoningText);
  const words = isAbsent(data.content) && calls.length > 0 ? '' : contentOf(data);
  const parts: Part[] = reasoning ? [{ type: 'reasoning', text: reasoning }] : [];
  return { role: 'assistant', parts: [...parts, ...(words ? [textPart(words)] : []), ...calls] };
}

function completion(data: Fields): MessageView {
  if (typeof data.success !== 'boolean')
    throw new FormatMismatch('.data.success', 'must be true or false');
  const output = data.success
    ? stringAt(fieldsIn(data.result).content ?? '', '.data.result.content')
    : (stringIn(fieldsIn(data.error).message) ?? 'Tool execution failed');
  if (data.isUserRequested === true)
    return userMessage(`${data.success ? 'Its output' : 'It failed'}:\n${output}`);
  const ids = [stringAt(data.toolCallId, '.data.toolCallId')];
  const parts = [textPart(output), ...attachedToResult(data)];
  return { role: 'tool', parts: [{ type: 'result', ids, isError: !data.success, parts }] };
}

function summary(data: Fields): MessageView | undefined {
  if (!hasSummary(data)) return undefined;
  const words = stringAt(data.summaryContent, '.data.summaryContent');
  return userMessage(`A summary of our conversation so far:\n\n${words}`);
}

const notice = ({ content }: Fields): MessageView | undefined =>
  typeof content === 'string' && content !== '' ? userMessage(content) : undefined;

export const READERS = new Map<unknown, (data: Fields) => MessageView | undefined>([
  ['user.message', prompt],
  ['assistant.message', reply],
  ['tool.execution_complete', completion],
  // The user ran a shell command with `!`. Its output comes in an event of its own.
  [
    'tool.user_requested',
    ({ arguments: input }) =>
      userMessage(`I ran: ${stringOrJson(fieldsIn(input).command ?? input ?? {})}`),
  ],
  [
    'system.message',
    (data) =>
      isSystemPrompt(data) ? undefined : { role: 'system', parts: [textPart(contentOf(data))] },
  ],
  [
    'system.notification',
    (data) => (fieldsIn(data.kind).type === 'instruction_discovered' ? undefined : notice(data)),
  ],
  ['session.mode_notice_delivered', notice],
  ['skill.context_delivered', notice],
  ['session.compaction_complete', summary],
  [
    'session.import_legacy',
    () => {
      throw new FormatMismatch('.data.legacySession', 'is in an older format, which is not read');
    },
  ],
]);

export function viewOfEvent(value: unknown): MessageView | undefined {
  const event = objectAt(value, '');
  const read = READERS.get(stringAt(event.type, '.type'));
  return read && event.ephemeral !== true ? read(objectAt(event.data, '.data')) : undefined;
}
