import {
  fieldsIn,
  FormatMismatch,
  ifItFits,
  isAbsent,
  objectAt,
  oneOf,
  type Fields,
} from '../core/fields.js';
import { wordsIn, type MessageView, type Part } from '../core/view.js';
import { partsOf } from './blocks.js';
import { isAutomaticSummary, promptParts } from './prompts.js';
import { replyParts } from './replies.js';

const ROLES = { user: 'user', assistant: 'assistant' } as const;

/** The call that asked for a summary is not in the context after it, so the summary cannot be a result. */
const withSummaryAsText = (part: Part): readonly Part[] =>
  isAutomaticSummary(part) ? part.parts : [part];

function checkRole(parts: readonly Part[], role: 'user' | 'assistant'): void {
  const [foreign, holder] = role === 'user' ? ['call', 'assistant'] : ['result', 'user'];
  const at = parts.findIndex(({ type }) => type === foreign);
  if (at !== -1) throw new FormatMismatch(`.content[${at}]`, `belongs only in the role ${holder}`);
}

export function clineView(value: unknown): MessageView | undefined {
  const message = objectAt(value, '');
  // Roo Code keeps OpenAI's encrypted reasoning as an item between the messages.
  if (message.type === 'reasoning') return undefined;
  const role = oneOf(ROLES, message.role, '.role');
  if (!isAbsent(message.tool_calls))
    throw new FormatMismatch('.tool_calls', 'is not how cline calls tools');
  const blocks = partsOf(message.content, '.content');
  checkRole(blocks, role);
  if (typeof message.truncationParent === 'string') return undefined;

  // Cline writes a reply as blocks. A string is a summary, which may quote calls but makes none.
  if (role === 'assistant')
    return { role, parts: typeof message.content === 'string' ? blocks : replyParts(blocks) };
  const parts = promptParts(blocks).flatMap(withSummaryAsText);
  const onlyAnswers = parts.some(({ type }) => type === 'result') && wordsIn(parts).length === 0;
  return { role: onlyAnswers ? 'tool' : role, parts };
}

/** The parts of a user message, or none if it is damaged. */
export const promptIn = ({ role, content }: Fields): readonly Part[] =>
  role === 'user' ? (ifItFits(() => promptParts(partsOf(content, ''))) ?? []) : [];

/** Whether the context starts again with this message. */
export const isSummary = (message: Fields): boolean =>
  message.isSummary === true || promptIn(message).some(isAutomaticSummary);

/** Whether the tool wrote the message in the user's name. */
export const isAside = (message: Fields, { role, parts }: MessageView): boolean =>
  role === 'user' &&
  (fieldsIn(message.metadata).displayRole === 'system' ||
    (wordsIn(parts).length === 0 && parts.every(({ type }) => type === 'text')));
