// The codec for OpenAI Agents SDK items. Their types are named like the Responses API's, but their fields differ.

import { arrayAt, FormatMismatch, objectAt, stringAt } from '../core/checks.js';
import type { Codec } from '../core/codec.js';
import {
  dataUrl,
  isForeignBlock,
  readContent,
  unknownBlock,
  type BlockReader,
} from '../core/content.js';
import { fieldsIn, isAbsent, isFields, stringIn, type Fields } from '../core/fields.js';
import type { MediaPart, MessageView, Part } from '../core/view.js';
import { exactInputIn } from '../json/exact.js';
import { DIALECT as RESPONSES, readResponsesBlock } from '../openai-responses/codec.js';
import { firstInputIn, textsOf } from '../shared/blocks.js';
import { refuseToolCalls, roleReader } from '../shared/roles.js';
import { structure } from './structure.js';

const readRole = roleReader('system', 'developer', 'user', 'assistant');

/** The tool name to use for each type of call that has no `name` field. */
const TOOLS = new Map([
  ['computer_call', 'computer'],
  ['shell_call', 'shell'],
  ['apply_patch_call', 'apply_patch'],
  ['program', 'program'],
]);

const RESULTS = new Set([
  'function_call_result',
  'computer_call_result',
  'apply_patch_call_output',
  'program_output',
]);

const INPUT_FIELDS = ['arguments', 'actions', 'action', 'operation', 'code'];

/** Reads a media part. `source` is a URL, base64, or an object with a URL, base64, bytes or a file id. */
function media(kind: MediaPart['kind'], source: unknown, filename?: unknown): MediaPart {
  const { data, url, mediaType } = isFields(source) ? source : fieldsIn({ data: source });
  const text = stringIn(url ?? fieldsIn(data).$bytes ?? data);
  const byName = /\.pdf$/i.test(stringIn(filename) ?? '') ? 'pdf' : 'octet-stream';
  const isUrl = /^[a-z][\w+.-]*:/i.test(text ?? '');
  return {
    type: 'media',
    kind,
    url: isUrl ? text : dataUrl(mediaType ?? `application/${byName}`, text),
  };
}

const readBlock: BlockReader = (block, field) => {
  switch (block.type) {
    case 'input_text':
    case 'output_text':
    case 'refusal':
      return readResponsesBlock(block, field);
    case 'input_image':
    case 'image':
      return media('image', block.image);
    case 'computer_screenshot':
      return media('image', block.data);
    case 'input_file':
    case 'file':
      return media('file', block.file, block.filename);
    case 'audio':
      return typeof block.transcript === 'string'
        ? { type: 'text', text: block.transcript }
        : media('audio', block.audio);
    default:
      return undefined;
  }
};

/** The SDK's block types have the same names as those of the Responses API. */
const DIALECT = { ...RESPONSES, name: 'openai-agents' };

/** The item types that identify this format together with `callId`, which other formats use too. */
const TYPICAL_ITEM = /_(call|result|output)$|^program$/;

function contentOf(content: unknown, field: string): Part[] {
  const blocks = isFields(content) ? [content] : content;
  for (const [at, block] of (Array.isArray(blocks) ? blocks.map(fieldsIn) : []).entries()) {
    if (!isForeignBlock(DIALECT, block)) continue;
    const place = blocks === content ? `${field}[${at}]` : field;
    throw new FormatMismatch(
      `${place}.type`,
      `is "${String(block.type)}", which openai-agents does not have`,
    );
  }
  return readContent(DIALECT, blocks, field, readBlock);
}

function call(id: string, name: string, item: Fields): MessageView {
  const input = firstInputIn(item, INPUT_FIELDS);
  return { role: 'assistant', parts: [{ type: 'call', id, name, input }] };
}

function result(id: string, { status }: Fields, parts: Part[], failed = false): MessageView {
  const isError = failed || status === 'failed' || status === 'incomplete';
  return { role: 'tool', parts: [{ type: 'result', ids: [id], isError, parts }] };
}

function commandAt(value: unknown, field: string): { text: string; failed: boolean } {
  const { stdout, stderr, outcome } = objectAt(value, field);
  const { type, exitCode } = fieldsIn(outcome);
  const exit = typeof exitCode === 'number' && exitCode !== 0 ? `Exit code ${exitCode}` : '';
  const failure = type === 'timeout' ? 'Timed out' : exit;
  const lines = [stringIn(stdout), stringIn(stderr), failure].filter(Boolean);
  return { text: lines.join('\n'), failed: failure !== '' };
}

/** Reads a tool search. It is a call or a result only if the client runs it, which gives it a call id. */
function toolSearch(type: string, item: Fields): MessageView {
  const provider = fieldsIn(item.providerData);
  const id = stringIn(item.callId ?? item.call_id ?? provider.call_id);
  if (id === undefined || (item.execution ?? provider.execution) === 'server')
    return { role: 'assistant', parts: [unknownBlock(type, item)] };
  return type === 'tool_search_call'
    ? call(id, 'tool_search', item)
    : result(id, item, [{ type: 'text', text: JSON.stringify(item.tools ?? []) }]);
}

/** Reads any other item, such as a tool that the provider ran itself. No result is expected for it. */
function otherItemView(type: string, item: Fields): MessageView {
  const name = stringIn(item.name ?? fieldsIn(item.providerData).type) ?? type;
  if (name === 'image_generation_call' && !isAbsent(item.output))
    return { role: 'assistant', parts: [media('image', item.output)] };
  const isInput = type === 'compaction' || /_(response|output)$/.test(name);
  return { role: isInput ? 'user' : 'assistant', parts: [unknownBlock(name, item)] };
}

function view(value: unknown): MessageView {
  const item = objectAt(value, '');
  const type = stringAt(item.type ?? 'message', '.type');
  const callId = (): string => stringAt(item.callId, '.callId');
  const tool = TOOLS.get(type);
  if (tool !== undefined) return call(callId(), tool, item);
  if (RESULTS.has(type)) return result(callId(), item, contentOf(item.output ?? '', '.output'));

  switch (type) {
    case 'message': {
      const role = readRole(item.role, '.role');
      refuseToolCalls(item, DIALECT.name);
      return { role, parts: contentOf(item.content, '.content') };
    }
    case 'function_call':
      return call(callId(), stringAt(item.name, '.name'), item);
    case 'function_call_output':
      throw new FormatMismatch('.type', 'is "function_call_result" in openai-agents');
    case 'shell_call_output': {
      const commands = arrayAt(item.output, '.output', commandAt);
      const text = commands.map((command) => command.text).join('\n');
      const failed = commands.some((command) => command.failed);
      return result(callId(), item, [{ type: 'text', text }], failed);
    }
    case 'tool_search_call':
    case 'tool_search_output':
      return toolSearch(type, item);
    case 'reasoning': {
      const text = textsOf([item.content, item.rawContent].flat()).join('\n');
      return { role: 'assistant', parts: [{ type: 'reasoning', text }] };
    }
    default:
      return otherItemView(type, item);
  }
}

export const openAiAgents: Codec = {
  name: DIALECT.name,
  kind: 'framework',
  structure,
  resembles: (item) =>
    ('callId' in item && TYPICAL_ITEM.test(stringIn(item.type) ?? '')) ||
    item.type === 'hosted_tool_call',
  joinsReplies: true,
  view,
  // The SDK does not accept a string as an assistant's content.
  textMessage: (role, text) =>
    JSON.stringify(
      role === 'user'
        ? { type: 'message', role, content: text }
        : { type: 'message', role, status: 'completed', content: [{ type: 'output_text', text }] },
    ),
  exactInputs: (item) => [exactInputIn(item, INPUT_FIELDS)],
};
