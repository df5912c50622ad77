import type { Role } from '#domain';
import { readContent, type BlockReader } from './content.js';
import { isAbsent, isFields, Misfit, objectAt, oneOf, stringAt } from './fields.js';
import type { Codec, Part } from './view.js';

const ROLES: Readonly<Record<string, Role>> = {
  user: 'user',
  assistant: 'assistant',
  system: 'system',
};

/** The only role that may hold each kind of part. */
const HOLDER: Partial<Record<Part['type'], Role>> = { call: 'assistant', result: 'user' };

// A server tool's call and result stand in one message and are never open, so they are not here.
const readBlock: BlockReader = (block, field) => {
  switch (block.type) {
    case 'thinking':
      return { type: 'reasoning', text: stringAt(block.thinking, `${field}.thinking`) };
    case 'redacted_thinking':
      return { type: 'reasoning', text: '' };
    case 'image':
      return { type: 'media', kind: 'image' };
    case 'document':
      return isFields(block.source) && block.source.type === 'text'
        ? { type: 'text', text: stringAt(block.source.data, `${field}.source.data`) }
        : { type: 'media', kind: 'file' };
    case 'tool_use':
      return {
        type: 'call',
        id: stringAt(block.id, `${field}.id`),
        name: stringAt(block.name, `${field}.name`),
        input: JSON.stringify(block.input ?? {}),
      };
    case 'tool_result':
      return {
        type: 'result',
        ids: [stringAt(block.tool_use_id, `${field}.tool_use_id`)],
        isError: block.is_error === true,
        parts: readContent('anthropic', block.content ?? [], `${field}.content`, readBlock),
      };
    default:
      return undefined;
  }
};

export const anthropic: Codec = {
  joinsReplies: true,

  view(value) {
    const message = objectAt(value, '');
    const role = oneOf(ROLES, message.role, '.role');
    if (!isAbsent(message.tool_calls)) {
      throw new Misfit('.tool_calls', 'is not how anthropic calls tools');
    }
    const parts = readContent('anthropic', message.content, '.content', readBlock);
    for (const [index, { type }] of parts.entries()) {
      const holder = HOLDER[type] ?? role;
      if (holder !== role)
        throw new Misfit(`.content[${index}]`, `belongs only in the role ${holder}`);
    }
    // Results alone do not begin a turn: more of them may follow.
    const onlyResults = parts.length > 0 && parts.every(({ type }) => type === 'result');
    return { role: onlyResults ? 'tool' : role, parts };
  },

  textMessage: (role, text) => JSON.stringify({ role, content: text }),
};
