import { FormatMismatch, objectAt, stringAt } from '../core/checks.js';
import type { Codec } from '../core/codec.js';
import { hasBlocksOf, readContent, unknownBlock, type BlockReader } from '../core/content.js';
import {
  fieldsIn,
  isAbsent,
  isFields,
  stringIn,
  stringOrJson,
  type Fields,
} from '../core/fields.js';
import { textPart, type MessageView, type Part } from '../core/view.js';
import { exactInputIn } from '../json/exact.js';
import { firstInputIn } from '../shared/blocks.js';
import { refuseToolCalls, roleReader } from '../shared/roles.js';
import { structure } from './structure.js';

export const DIALECT = {
  name: 'openai-responses',
  blocks: ['input_text', 'output_text', 'input_image'],
};

const readRole = roleReader('system', 'developer', 'user', 'assistant');

const TYPICAL_ITEMS = new Set<unknown>(['function_call', 'function_call_output', 'reasoning']);

/** Item types that change the model's settings from that point on, and are not messages from anyone. */
const SETTING_ITEMS = new Set(['additional_tools', 'configuration_update']);

const INPUT_FIELDS = ['arguments', 'input', 'action', 'operation'];

export const readResponsesBlock: BlockReader = (block, field) => {
  switch (block.type) {
    case 'input_text':
    case 'output_text':
      return { type: 'text', text: stringAt(block.text, `${field}.text`) };
    case 'refusal':
      return { type: 'text', text: stringAt(block.refusal, `${field}.refusal`) };
    case 'input_image':
    case 'computer_screenshot':
      return { type: 'media', kind: 'image', url: stringIn(block.image_url) };
    case 'input_file':
      return { type: 'media', kind: 'file', url: stringIn(block.file_data ?? block.file_url) };
    case 'input_audio':
      return { type: 'media', kind: 'audio' };
    default:
      return undefined;
  }
};

export const responsesContent = (content: unknown, field: string): Part[] =>
  readContent(DIALECT, content, field, readResponsesBlock);

function outputOf({ output, tools }: Fields, field: string): Part[] {
  const blocks: unknown[] = Array.isArray(output) ? output : [output];
  if (blocks.every((block) => isFields(block) && 'type' in block))
    return responsesContent(blocks, field);
  return [{ type: 'text', text: stringOrJson(fieldsIn(output).content ?? output ?? tools ?? '') }];
}

/** Reads an output that has no call id as a user message, which is the only form that other APIs accept. */
function outputWithoutCallView(item: Fields, at: string): MessageView {
  const name = stringIn(item.name);
  const text = name === undefined ? 'Output of a tool:' : `Output of the tool ${name}:`;
  if (isAbsent(item.output)) throw new FormatMismatch(`${at}.output`, 'is missing');
  return { role: 'user', parts: [{ type: 'text', text }, ...outputOf(item, `${at}.output`)] };
}

function commandFailed(command: unknown): boolean {
  const { type, exit_code: exitCode = 0 } = fieldsIn(fieldsIn(command).outcome);
  return type === 'timeout' || exitCode !== 0;
}

/** OpenAI calls a remote MCP server itself, and reports the call and its result in one item. */
function hostedCallIn(item: Fields): Part[] | undefined {
  if (item.type !== 'mcp_call') return undefined;
  const id = stringIn(item.id) ?? '';
  const name = stringIn(item.name) ?? 'mcp';
  const call: Part = { type: 'call', id, name, input: stringOrJson(item.arguments ?? '') };
  const output = item.error ?? item.output;
  if (isAbsent(output)) return [call];
  const parts = [textPart(stringOrJson(output))];
  return [call, { type: 'result', ids: [id], isError: !isAbsent(item.error), parts }];
}

/** Reads a client-run call or its output. Returns undefined for a call that OpenAI runs, which has no `call_id`. */
function toolView(type: string, item: Fields, at: string): MessageView | undefined {
  const isOwn = /^(function|custom_tool)_call/.test(type);
  if (!isOwn && isAbsent(item.call_id)) return undefined;
  const id = stringAt(item.call_id, `${at}.call_id`);
  if (type.endsWith('_output')) {
    const isError =
      item.status === 'failed' ||
      fieldsIn(item.output).success === false ||
      [item.output].flat().some(commandFailed);
    const parts = outputOf(item, `${at}.output`);
    return { role: 'tool', parts: [{ type: 'result', ids: [id], isError, parts }] };
  }
  const name = isOwn ? stringAt(item.name, `${at}.name`) : type.replace(/_call$/, '');
  const input = firstInputIn(item, INPUT_FIELDS);
  return { role: 'assistant', parts: [{ type: 'call', id, name, input }] };
}

/** Reads a Responses API item. `at` is the item's JSON path in a line of a transcript file, for error messages. */
export function responsesView(value: unknown, at = ''): MessageView {
  const item = objectAt(value, at);
  const type = stringAt(item.type ?? 'message', `${at}.type`);
  if (type === 'message') {
    const role = readRole(item.role, `${at}.role`);
    refuseToolCalls(item, DIALECT.name, at);
    return { role, parts: responsesContent(item.content, `${at}.content`) };
  }
  if (type === 'reasoning') {
    const texts = [item.summary, item.content].flat().map((part) => stringIn(fieldsIn(part).text));
    return { role: 'assistant', parts: [{ type: 'reasoning', text: texts.join('\n').trim() }] };
  }
  if (type === 'function_call_output' && isAbsent(item.call_id))
    return outputWithoutCallView(item, at);
  if (SETTING_ITEMS.has(type)) return { role: 'system', parts: [unknownBlock(type, item)] };
  const isInput = /compaction|_(response|output)$/.test(type);
  const role = isInput ? 'user' : 'assistant';
  return toolView(type, item, at) ?? { role, parts: [unknownBlock(type, item)] };
}

export const responsesMessage = (role: 'user' | 'assistant', text: string): Fields => ({
  type: 'message',
  role,
  content: [{ type: role === 'user' ? 'input_text' : 'output_text', text }],
});

export const responsesInputs = (item: string | undefined): string[] => [
  exactInputIn(item, INPUT_FIELDS),
];

export const openAiResponses: Codec = {
  name: DIALECT.name,
  kind: 'api',
  structure,
  joinsReplies: true,
  acceptsUnknownItems: true,
  resembles: (item) => TYPICAL_ITEMS.has(item.type) || hasBlocksOf(DIALECT, item) === true,
  view: (item) => responsesView(item),
  textMessage: (role, text) => JSON.stringify({ type: 'message', role, content: text }),
  exactInputs: responsesInputs,
  hostedCallIn,
  request: { names: { messages: 'input', system: 'instructions' } },
};
