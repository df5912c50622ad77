// The codec for a conversation in ChatGPT's data export, where edits and regenerated replies form a tree.

import { randomUUID } from 'node:crypto';
import { quote } from '#domain';
import { membersOf } from '#json';
import { FormatMismatch, objectAt, stringAt, tryRead } from '../core/checks.js';
import type { Codec } from '../core/codec.js';
import type { Conversation } from '../core/document.js';
import { fieldsIn, isAbsent, isFields, stringIn, type Fields } from '../core/fields.js';
import { idIn } from '../core/lines.js';
import { pathsOf, type TreeNode } from '../shared/message-tree.js';
import { missingContentIn } from '../shared/missing-parts.js';
import { toMillis } from '../shared/times.js';
import { partsOf, view } from './messages.js';
import { structure } from './structure.js';

const USED_FIELDS = ['mapping', 'current_node', 'title', 'id', 'conversation_id', 'create_time'];

const isMessage = ({ author, content }: Fields): boolean =>
  'role' in fieldsIn(author) && 'content_type' in fieldsIn(content);

function owns(document: unknown): boolean {
  const { mapping, current_node: current } = fieldsIn(document);
  if (!isFields(mapping)) return false;
  const nodes = Object.values(mapping).map(fieldsIn);
  return (
    (current !== undefined && nodes.every((node) => 'message' in node)) ||
    nodes.some((node) => 'parent' in node && isMessage(fieldsIn(node.message)))
  );
}

/** Throws if the message is invalid. Checked here so that the error can name the message's node in the export. */
function checkMessage(message: unknown, field: string): void {
  try {
    view(message);
  } catch (error) {
    if (!(error instanceof FormatMismatch)) throw error;
    throw new FormatMismatch(field + error.field, error.message);
  }
}

/** Lists the nodes of the conversation tree. Only a node's message is stored, since its `children` change over time. */
function nodesIn(text: string, mapping: Fields): TreeNode[] {
  return Array.from(membersOf(text), ([id, exact]) => {
    const field = `.mapping[${quote(id)}]`;
    const { parent, message } = objectAt(mapping[id], field);
    if (isAbsent(parent) && !('parent' in fieldsIn(mapping[id])) && !isAbsent(message))
      throw new FormatMismatch(`${field}.parent`, 'is missing');
    if (!isAbsent(message)) checkMessage(message, `${field}.message`);
    return {
      id,
      parent: isAbsent(parent) ? undefined : stringAt(parent, `${field}.parent`),
      text: isAbsent(message) ? undefined : membersOf(exact).get('message'),
      time: toMillis(fieldsIn(message).create_time),
    };
  });
}

function warningsOf(message: Fields): string[] {
  const parts = tryRead(() => partsOf(message)) ?? [];
  const { role, name } = fieldsIn(message.author);
  // Warn if the export omits a tool's output. A message with a `weight` of 0 is a progress note that the model never saw.
  if (role === 'tool' && message.weight !== 0 && tryRead(() => view(message)) === undefined)
    return [`The export leaves out what ${quote(stringIn(name) ?? 'a tool')} told the model.`];
  return missingContentIn(parts);
}

function read(text: string, document: unknown): Conversation {
  const conversation = fieldsIn(document);
  const mapping = fieldsIn(conversation.mapping);
  const nodes = nodesIn(membersOf(text).get('mapping') ?? '{}', mapping);
  const paths = pathsOf(nodes, stringIn(conversation.current_node), '.mapping');
  const messageWith = ({ id }: { id: string }): Fields => fieldsIn(fieldsIn(mapping[id]).message);
  const model = paths.messages
    .flatMap((one) => stringIn(fieldsIn(messageWith(one).metadata).model_slug) ?? [])
    .at(-1);
  const warnings = [...paths.warnings, ...nodes.map(messageWith).flatMap(warningsOf)];
  if (typeof conversation.gizmo_id === 'string')
    warnings.push('The instructions and files of its custom GPT or project are not in the export.');
  return {
    ...paths,
    field: 'mapping',
    title: stringIn(conversation.title),
    time: conversation.create_time,
    state: model === undefined ? undefined : JSON.stringify({ model }),
    ignored: Object.keys(conversation).filter((name) => !USED_FIELDS.includes(name)),
    warnings,
  };
}

export const chatGpt: Codec = {
  name: 'chatgpt',
  kind: 'tool',
  structure,
  joinsReplies: true,
  resembles: isMessage,
  view,
  textMessage: (role, text) =>
    JSON.stringify({
      id: randomUUID(),
      author: { role },
      content: { content_type: 'text', parts: [text] },
      recipient: 'all',
    }),
  timeOf: (message) => message.create_time,
  document: {
    owns,
    idOf: (document) => idIn(fieldsIn(document).conversation_id ?? fieldsIn(document).id),
    read,
  },
};
