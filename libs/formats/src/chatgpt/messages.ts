// Reads one message of ChatGPT's data export: the `message` of a node in `mapping`.

import { arrayAt, objectAt, stringAt } from '../core/checks.js';
import { unknownBlock } from '../core/content.js';
import { fieldsIn, listIn, objectsIn, stringIn, type Fields } from '../core/fields.js';
import { textOf, type MessageView, type Part } from '../core/view.js';
import { roleReader } from '../shared/roles.js';
import { outputWithoutCall, textParts } from '../shared/tool-output.js';

const readRole = roleReader('system', 'developer', 'user', 'assistant', 'tool');

/** Content types for custom instructions and memories, which count as system messages whoever the author is. */
const INSTRUCTIONS = new Set<unknown>(['user_editable_context', 'model_editable_context']);

/** The fields that contain the text, for each content type that has only text. */
const TEXT_FIELDS = new Map<unknown, readonly string[]>([
  ['code', ['text']],
  ['execution_output', ['text']],
  ['system_error', ['name', 'text']],
  ['audio_transcription', ['text']],
  ['tether_quote', ['title', 'url', 'text']],
  ['sonic_webpage', ['title', 'url', 'text']],
  ['tether_browsing_display', ['result', 'summary']],
  ['user_editable_context', ['user_profile', 'user_instructions']],
  ['model_editable_context', ['model_set_context', 'repo_summary']],
  // A recap is just a label in the user interface, such as "Thought for 5 seconds".
  ['reasoning_recap', []],
]);

/**
 * The tools whose messages are read as calls and results. ChatGPT's calls have no ids, but these tools answer each
 * call exactly once, so the tool's name serves as the id. Other tools may answer any number of times, or write
 * without being called, so their messages are read as text.
 */
const RUNS_CODE = /^(python|python_user_visible|container\.exec)$/;
const CODE_RESULTS = new Set<unknown>(['execution_output', 'system_error']);

const joined = (texts: readonly unknown[]): string =>
  texts.filter((text) => typeof text === 'string' && text !== '').join('\n');

function blockParts(block: Fields, field: string): Part[] {
  const type = stringAt(block.content_type, `${field}.content_type`);
  const fields = TEXT_FIELDS.get(type);
  if (fields) return textParts(joined(fields.map((name) => block[name])));
  if (type === 'thoughts') {
    const thoughts = objectsIn(block.thoughts);
    return textParts(joined(thoughts.flatMap((one) => [one.summary, one.content])), 'reasoning');
  }
  if (!type.endsWith('asset_pointer')) return [unknownBlock(type, block)];
  const pointer = stringIn(block.asset_pointer);
  const url = pointer?.startsWith('data:') ? pointer : undefined;
  return [{ type: 'media', kind: type.startsWith('image') ? 'image' : 'audio', url }];
}

function contentParts(content: Fields): Part[] {
  const { content_type: type, parts } = content;
  if (type !== 'text' && type !== 'multimodal_text') return blockParts(content, '.content');
  return arrayAt(parts, '.content.parts', (part, field) =>
    typeof part === 'string' || part === null
      ? textParts(part)
      : blockParts(objectAt(part, field), field),
  ).flat();
}

/** Returns all of a message's content and attachments as parts, regardless of its role. */
export function partsOf(message: Fields): Part[] {
  const parts = contentParts(objectAt(message.content, '.content'));
  const metadata = fieldsIn(message.metadata);
  // Older exports keep the user's custom instructions only in the metadata of an empty system message.
  const { about_user_message: user, about_model_message: model } = fieldsIn(
    metadata.user_context_message_data,
  );
  if (parts.length === 0) parts.push(...textParts(joined([user, model])));

  // Images are skipped here, because an attached image already has its own part in the content.
  const files = objectsIn(metadata.attachments).filter(
    (file) => !('width' in file) && !stringIn(file.mime_type)?.startsWith('image/'),
  );
  const plots = listIn(fieldsIn(metadata.aggregate_result).messages).filter(
    (output) => fieldsIn(output).message_type === 'image',
  );
  return [
    ...files.map((): Part => ({ type: 'media', kind: 'file' })),
    ...parts,
    ...plots.map((): Part => ({ type: 'media', kind: 'image' })),
  ];
}

function toolView(message: Fields, parts: readonly Part[]): MessageView | undefined {
  const name = stringIn(fieldsIn(message.author).name) ?? 'a tool';
  const { content_type: type } = fieldsIn(message.content);
  if (RUNS_CODE.test(name) && CODE_RESULTS.has(type)) {
    const { status } = fieldsIn(fieldsIn(message.metadata).aggregate_result);
    const isError = type === 'system_error' || /^(fail|error)/.test(stringIn(status) ?? '');
    return { role: 'tool', parts: [{ type: 'result', ids: [name], isError, parts }] };
  }
  if (parts.length === 0) return undefined;
  return outputWithoutCall([{ type: 'text', text: `[From ${name}]` }, ...parts]);
}

function replyParts({ recipient }: Fields, parts: Part[]): Part[] {
  if (typeof recipient !== 'string' || recipient === 'all' || recipient === 'assistant')
    return parts;
  const input = textOf(parts);
  if (RUNS_CODE.test(recipient)) return [{ type: 'call', id: recipient, name: recipient, input }];
  return input === '' ? parts : [{ type: 'text', text: `[To ${recipient}]\n${input}` }];
}

export function view(value: unknown): MessageView | undefined {
  const message = objectAt(value, '');
  const author = readRole(objectAt(message.author, '.author').role, '.author.role');
  const role = INSTRUCTIONS.has(fieldsIn(message.content).content_type) ? 'system' : author;
  const content = partsOf(message);
  if (role === 'tool') return toolView(message, content);
  const parts = role === 'assistant' ? replyParts(message, content) : content;
  return parts.length > 0 ? { role, parts } : undefined;
}
