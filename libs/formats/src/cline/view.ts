import { objectAt, tryRead } from '../core/checks.js';
import { fieldsIn, type Fields } from '../core/fields.js';
import { wordsIn, type MessageView, type Part } from '../core/view.js';
import { checkPartsForRole, refuseToolCalls, roleReader } from '../shared/roles.js';
import { partsOf } from './blocks.js';
import { isAutomaticSummary, promptParts } from './prompts.js';
import { replyParts } from './replies.js';

const readRole = roleReader('user', 'assistant');

/** Turns Cline's compaction summary from a tool result into plain text, since the matching call was compacted away. */
const withSummaryAsText = (part: Part): readonly Part[] =>
  isAutomaticSummary(part) ? part.parts : [part];

export function clineView(value: unknown): MessageView | undefined {
  const message = objectAt(value, '');
  // Roo Code keeps OpenAI's encrypted reasoning as an item between the messages.
  if (message.type === 'reasoning') return undefined;
  const role = readRole(message.role, '.role');
  refuseToolCalls(message, 'cline');
  const blocks = partsOf(message.content, '.content');
  checkPartsForRole(blocks, role, '.content');
  if (typeof message.truncationParent === 'string') return undefined;

  // Tool calls are parsed only from block content. A string is a compaction summary, whose XML only quotes earlier calls.
  if (role === 'assistant')
    return { role, parts: typeof message.content === 'string' ? blocks : replyParts(blocks) };
  const parts = promptParts(blocks).flatMap(withSummaryAsText);
  const onlyAnswers = parts.some(({ type }) => type === 'result') && wordsIn(parts).length === 0;
  return { role: onlyAnswers ? 'tool' : role, parts };
}

/** Returns the parts of a user message, or [] if the message is damaged or has another role. */
export const promptIn = ({ role, content }: Fields): readonly Part[] =>
  role === 'user' ? (tryRead(() => promptParts(partsOf(content, ''))) ?? []) : [];

/** Whether the message is a summary that replaces the context before it. */
export const isSummary = (message: Fields): boolean =>
  message.isSummary === true || promptIn(message).some(isAutomaticSummary);

/** Whether the message has the user's role but was written by Cline. */
export const isAside = (message: Fields, { role, parts }: MessageView): boolean =>
  role === 'user' &&
  (fieldsIn(message.metadata).displayRole === 'system' ||
    (wordsIn(parts).length === 0 && parts.every(({ type }) => type === 'text')));
