// The codec for a conversation in claude.ai's data export.

import { randomUUID } from 'node:crypto';
import { elementsOf, membersOf } from '#json';
import { arrayAt, objectAt, stringAt, tryRead } from '../core/checks.js';
import type { Codec } from '../core/codec.js';
import type { Conversation } from '../core/document.js';
import { fieldsIn, listIn, stringIn, type Fields } from '../core/fields.js';
import { idIn } from '../core/lines.js';
import { pathsOf, type TreeNode } from '../shared/message-tree.js';
import { missingContentOf } from '../shared/missing-parts.js';
import { toMillis } from '../shared/times.js';
import { view } from './messages.js';
import { structure } from './structure.js';

/** The placeholder id that the export uses as the parent of a first prompt. */
const ROOT = '00000000-0000-4000-8000-000000000000';
const USED_FIELDS = [
  'chat_messages',
  'current_leaf_message_uuid',
  'name',
  'model',
  'uuid',
  'created_at',
];
const NO_PARENTS_WARNING =
  'Two messages in a row have the same sender, and the export does not name their parents. Edits and retries may be mixed into the conversation.';

const isMessage = (message: Fields): boolean =>
  'uuid' in message && (message.sender === 'human' || message.sender === 'assistant');

function owns(document: unknown): boolean {
  const { uuid, chat_messages: messages } = fieldsIn(document);
  if (!Array.isArray(messages)) return false;
  return messages.length === 0 ? uuid !== undefined : messages.map(fieldsIn).some(isMessage);
}

/** Converts the messages to tree nodes. A message that names no parent follows the previous message in the list. */
function nodesIn(messages: readonly Fields[], texts: readonly string[]): TreeNode[] {
  return messages.map((message, at) => {
    const parent = stringIn(message.parent_message_uuid ?? messages[at - 1]?.uuid);
    return {
      id: stringAt(message.uuid, `.chat_messages[${at}].uuid`),
      parent: parent === ROOT ? undefined : parent,
      text: texts[at],
      time: toMillis(message.created_at),
    };
  });
}

const warningsOf = (message: Fields): string[] => missingContentOf(tryRead(() => view(message)));

const hasSearchResultWithoutText = ({ content }: Fields): boolean =>
  listIn(content)
    .flatMap((block) => listIn(fieldsIn(block).content))
    .map(fieldsIn)
    .some(({ type, text }) => type === 'knowledge' && !text);

function read(text: string, document: unknown): Conversation {
  const conversation = fieldsIn(document);
  const messages = arrayAt(conversation.chat_messages, '.chat_messages', objectAt);
  const texts = [...elementsOf(membersOf(text).get('chat_messages') ?? '[]')];
  const current = stringIn(conversation.current_leaf_message_uuid);
  const paths = pathsOf(nodesIn(messages, texts), current, '.chat_messages');

  const warnings = [...paths.warnings, ...messages.flatMap(warningsOf)];
  const repeatsSender = ({ sender, parent_message_uuid: parent }: Fields, at: number): boolean =>
    typeof parent !== 'string' && sender === messages[at - 1]?.sender;
  if (messages.some(repeatsSender)) warnings.push(NO_PARENTS_WARNING);
  if (messages.some(hasSearchResultWithoutText))
    warnings.push('The export has only the titles and addresses of some search results.');
  if (typeof conversation.project_uuid === 'string')
    warnings.push('The instructions and files of its project are not in this file.');

  const model = messages.length > 0 ? stringIn(conversation.model) : undefined;
  return {
    ...paths,
    field: 'chat_messages',
    title: stringIn(conversation.name),
    time: conversation.created_at,
    state: model === undefined ? undefined : JSON.stringify({ model }),
    ignored: Object.keys(conversation).filter((name) => !USED_FIELDS.includes(name)),
    warnings,
  };
}

export const claudeAi: Codec = {
  name: 'claude-ai',
  kind: 'tool',
  structure,
  resembles: isMessage,
  view,
  textMessage: (role, text) =>
    JSON.stringify({
      uuid: randomUUID(),
      text,
      content: [{ type: 'text', text }],
      sender: role === 'user' ? 'human' : role,
    }),
  timeOf: (message) => message.created_at,
  document: { owns, idOf: (document) => idIn(fieldsIn(document).uuid), read },
};
