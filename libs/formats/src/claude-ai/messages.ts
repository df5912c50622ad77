// Reads one message of claude.ai's data export. A reply contains all its tool calls and their results.

import type { Role } from '#domain';
import { arrayAt, objectAt, oneOf, stringAt } from '../core/checks.js';
import { dataUrl, unknownBlock } from '../core/content.js';
import { fieldsIn, isAbsent, objectsIn, stringIn, type Fields } from '../core/fields.js';
import type { CallPart, MessageView, Part } from '../core/view.js';
import { replyInSteps, textParts } from '../shared/tool-output.js';

const SENDERS: Readonly<Record<string, Role>> = { human: 'user', assistant: 'assistant' };

const IMAGE_NAME = /\.(png|jpe?g|gif|webp)$/i;

interface Block {
  readonly block: Fields;
  readonly field: string;
}

const blocksIn = (content: unknown, at: string): Block[] =>
  arrayAt(content ?? [], at, (element, field) => ({ block: objectAt(element, field), field }));

function contentParts({ block, field }: Block): Part[] {
  const type = stringAt(block.type, `${field}.type`);
  switch (type) {
    case 'text':
    case 'voice_note':
      return textParts(stringAt(block.text, `${field}.text`));
    case 'thinking':
      return textParts(block.thinking, 'reasoning');
    case 'knowledge':
      return textParts([block.title, block.url, block.text].filter(stringIn).join('\n'));
    case 'local_resource':
      return textParts(block.file_path ?? block.name);
    case 'image': {
      const { media_type: mediaType, data } = fieldsIn(block.source);
      return [{ type: 'media', kind: 'image', url: dataUrl(mediaType, data) }];
    }
    // These blocks are only for claude.ai's user interface.
    case 'token_budget':
    case 'flag':
      return [];
    default:
      return [unknownBlock(type, block)];
  }
}

/** Reads a prompt's `attachments`, which include their extracted text, and its `files`, which are only names. */
function attachedParts(message: Fields): Part[] {
  const attachments = objectsIn(message.attachments);
  const names = new Set(attachments.map((one) => one.file_name));
  const files = objectsIn(message.files ?? message.files_v2);
  return [...attachments, ...files.filter((one) => !names.has(one.file_name))].map((one): Part => {
    const [name, text] = [stringIn(one.file_name) ?? '', stringIn(one.extracted_content)];
    if (text) return { type: 'text', text: `[Attachment${name && `: ${name}`}]\n${text}` };
    return { type: 'media', kind: IMAGE_NAME.test(name) ? 'image' : 'file' };
  });
}

const resultParts = ({ block: { content }, field }: Block): Part[] =>
  typeof content === 'string'
    ? textParts(content)
    : blocksIn(content, `${field}.content`).flatMap(contentParts);

/** Splits a reply into assistant and tool-result messages. A result without a call id answers the oldest open call. */
function stepsOf(blocks: readonly Block[]): MessageView[] {
  const steps: { role: Role; parts: Part[] }[] = [];
  const unanswered = new Set<string>();
  function add(role: Role, parts: readonly Part[]): void {
    if (parts.length > 0 && steps.at(-1)?.role !== role) steps.push({ role, parts: [] });
    for (const part of parts) steps.at(-1)?.parts.push(part);
  }

  for (const [at, one] of blocks.entries()) {
    const { block, field } = one;
    if (block.type === 'tool_use') {
      const call: CallPart = {
        type: 'call',
        id: stringIn(block.id) ?? `call_${at}`,
        name: stringAt(block.name, `${field}.name`),
        input: JSON.stringify(block.input ?? {}),
      };
      unanswered.add(call.id);
      add('assistant', [call]);
    } else if (block.type === 'tool_result') {
      const [oldest] = unanswered;
      const id = stringIn(block.tool_use_id) ?? oldest;
      const parts = resultParts(one);
      if (id !== undefined && unanswered.delete(id))
        add('tool', [{ type: 'result', ids: [id], isError: block.is_error === true, parts }]);
      else add('user', parts);
    } else {
      add('assistant', contentParts(one));
    }
  }
  return steps;
}

export function view(value: unknown): MessageView | undefined {
  const message = objectAt(value, '');
  const role = oneOf(SENDERS, message.sender, '.sender');
  const given = blocksIn(message.content, '.content');
  // Where a message has blocks, its `text` only repeats them for display.
  const hasBlocks = given.some(({ block }) => block.type !== 'text' || block.text !== '');
  const text =
    hasBlocks || isAbsent(message.text) ? [] : textParts(stringAt(message.text, '.text'));
  const messageView: MessageView =
    role === 'user'
      ? { role, parts: [...attachedParts(message), ...given.flatMap(contentParts), ...text] }
      : replyInSteps([...stepsOf(given), { role, parts: text }]);
  return messageView.parts.length > 0 ? messageView : undefined;
}
