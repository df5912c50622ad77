import { elementsOf, membersOf } from '#json';
import { arrayAt, FormatMismatch, objectAt, stringAt } from '../core/checks.js';
import type { Codec } from '../core/codec.js';
import { hasBlocksOf, readContent, type BlockReader } from '../core/content.js';
import { fieldsIn, isAbsent, stringIn, stringOrJson, type Fields } from '../core/fields.js';
import type { CallPart, Part } from '../core/view.js';
import { exactInputIn } from '../json/exact.js';
import { roleReader } from '../shared/roles.js';

const DIALECT = { name: 'openai-chat', blocks: ['image_url', 'input_audio'] };

const readRole = roleReader('system', 'developer', 'user', 'assistant', 'tool', 'function');

const readBlock: BlockReader = ({ type, refusal, image_url: image, file }) => {
  if (type === 'image_url')
    return { type: 'media', kind: 'image', url: stringIn(fieldsIn(image).url ?? image) };
  if (type === 'input_audio') return { type: 'media', kind: 'audio' };
  if (type === 'file')
    return { type: 'media', kind: 'file', url: stringIn(fieldsIn(file).file_data) };
  if (type === 'refusal' && typeof refusal === 'string') return { type: 'text', text: refusal };
  return undefined;
};

function callOf(id: string, tool: Fields, field: string): CallPart {
  const input = stringOrJson(tool.arguments ?? tool.input ?? '');
  return { type: 'call', id, name: stringAt(tool.name, `${field}.name`), input };
}

function callsOf({ tool_calls, function_call }: Fields): CallPart[] {
  if (!isAbsent(function_call)) {
    // The legacy `function_call` has no id, so its result is matched by the function's name.
    const call = callOf('', objectAt(function_call, '.function_call'), '.function_call');
    return [{ ...call, id: call.name }];
  }
  return arrayAt(tool_calls ?? [], '.tool_calls', (element, field) => {
    const call = objectAt(element, field);
    const kind = call.type === 'custom' ? 'custom' : 'function';
    const tool = objectAt(call[kind], `${field}.${kind}`);
    return callOf(stringAt(call.id, `${field}.id`), tool, `${field}.${kind}`);
  });
}

function answeredIds({ role, name, tool_call_id, tool_call_ids }: Fields): string[] {
  if (role === 'function') return [stringAt(name, '.name')];
  // SWE-agent writes a list of ids in `tool_call_ids`.
  if (isAbsent(tool_call_id) && !isAbsent(tool_call_ids)) {
    return arrayAt(tool_call_ids, '.tool_call_ids', stringAt);
  }
  return [stringAt(tool_call_id, '.tool_call_id')];
}

export const openAiChat: Codec = {
  name: DIALECT.name,
  kind: 'api',

  resembles: (message) =>
    hasBlocksOf(DIALECT, message) ??
    ('tool_calls' in message ||
      'tool_call_id' in message ||
      message.role === 'developer' ||
      message.role === 'function'),

  view(value) {
    const message = objectAt(value, '');
    const role = readRole(message.role, '.role');
    const mayBeEmpty = role === 'assistant' ? !('parts' in message) : role === 'tool';
    const content: Part[] =
      mayBeEmpty && isAbsent(message.content)
        ? []
        : readContent(DIALECT, message.content, '.content', readBlock);

    if (role === 'tool') {
      const ids = answeredIds(message);
      return { role, parts: [{ type: 'result', ids, isError: false, parts: content }] };
    }
    const calls = callsOf(message);
    if (calls.length > 0 && role !== 'assistant') {
      throw new FormatMismatch('.tool_calls', 'belongs only on an assistant message');
    }
    const { refusal } = message;
    const refused: Part[] = typeof refusal === 'string' ? [{ type: 'text', text: refusal }] : [];
    return { role, parts: [...content, ...refused, ...calls] };
  },

  textMessage: (role, text) => JSON.stringify({ role, content: text }),

  // OpenAI's arguments are a string, but some compatible servers give an object.
  exactInputs(message) {
    const members = membersOf(message);
    const older = members.get('function_call');
    const tools = older?.startsWith('{')
      ? [older]
      : Array.from(elementsOf(members.get('tool_calls') ?? '[]'), membersOf).map((call) =>
          call.get(call.get('type') === '"custom"' ? 'custom' : 'function'),
        );
    return tools.map((tool) => exactInputIn(tool, ['arguments', 'input']));
  },
};
