// The codec for the Vercel AI SDK's `ModelMessage`, in versions 6 and 7.

import type { Role } from '#domain';
import { membersOf } from '#json';
import { FormatMismatch, objectAt, stringAt } from '../core/checks.js';
import type { Codec } from '../core/codec.js';
import {
  blocksIn,
  dataUrl,
  hasBlocksOf,
  readContent,
  unknownBlock,
  type BlockReader,
} from '../core/content.js';
import { fieldsIn, stringIn, stringOrJson, type Fields } from '../core/fields.js';
import { textPart, type MessageView, type Part } from '../core/view.js';
import { exactBlocks } from '../json/exact.js';
import { readCall } from '../shared/blocks.js';
import { checkRole, refuseToolCalls, roleReader } from '../shared/roles.js';

const DIALECT = { name: 'ai-sdk', blocks: ['tool-call', 'tool-result'] };

const readRole = roleReader('system', 'user', 'assistant', 'tool');

export const asText = (value: unknown): Part => textPart(stringOrJson(value ?? null));

/** Reads a file part. `data` is base64 or a URL, which version 7 may wrap in an object with a `type`. */
export function fileOf(mediaType: unknown, data: unknown): Part {
  const tagged = fieldsIn(data);
  if (tagged.type === 'text') return asText(tagged.text);
  const text = stringIn(tagged.data ?? tagged.url ?? data);
  const type = stringIn(mediaType) ?? 'application/octet-stream';
  const kind = (['image', 'audio'] as const).find((name) => type.startsWith(name)) ?? 'file';
  return {
    type: 'media',
    kind,
    url: /^[a-z][\w+.-]*:/i.test(text ?? '') ? text : dataUrl(type, text),
  };
}

const readMedia: BlockReader = ({ type, mediaType, image, data, url }) => {
  const [name] = /^(image|file|media)\b/.exec(stringIn(type) ?? '') ?? [];
  if (name === undefined) return undefined;
  return fileOf(mediaType ?? (name === 'image' ? 'image/*' : undefined), image ?? data ?? url);
};

export const denial = (reason: unknown): Part => asText(reason ?? 'The call was denied.');

function outputOf(output: unknown, field: string): { isError: boolean; parts: Part[] } {
  const { type, value, reason } = objectAt(output, field);
  if (type === 'execution-denied') return { isError: true, parts: [denial(reason)] };
  return {
    isError: type === 'error-text' || type === 'error-json',
    parts:
      type === 'content'
        ? readContent(DIALECT, value, `${field}.value`, readMedia)
        : [asText(value)],
  };
}

// Calls to tools that the provider runs are read as unknown blocks, since their results need no matching across messages.
const readerFor =
  (role: Role): BlockReader =>
  (block, field) => {
    switch (block.type) {
      case 'reasoning':
        return { type: 'reasoning', text: stringAt(block.text, `${field}.text`) };
      case 'tool-call':
        checkRole(role, 'assistant', field);
        if (block.providerExecuted === true) return unknownBlock(block.type, block);
        return readCall(
          block,
          field,
          ['toolCallId', 'toolName'],
          JSON.stringify(block.input ?? {}),
        );
      case 'tool-result':
        if (role === 'assistant') return unknownBlock(block.type, block);
        checkRole(role, 'tool', field);
        return {
          type: 'result',
          ids: [stringAt(block.toolCallId, `${field}.toolCallId`)],
          ...outputOf(block.output, `${field}.output`),
        };
      default:
        return readMedia(block, field);
    }
  };

function view(value: unknown): MessageView {
  const message = objectAt(value, '');
  const { content } = message;
  const role = readRole(message.role, '.role');
  refuseToolCalls(message, DIALECT.name);
  if (role === 'tool' && !Array.isArray(content))
    throw new FormatMismatch('.content', 'must be an array');
  return { role, parts: readContent(DIALECT, content, '.content', readerFor(role)) };
}

/** Whether a content block suggests that its message is in the AI SDK's format. Used to detect the format. */
const isTypicalBlock = (block: Fields): boolean =>
  (block.type === 'image' && 'image' in block) ||
  (block.type === 'file' && 'mediaType' in block) ||
  (block.type === 'reasoning' && 'text' in block) ||
  block.type === 'tool-approval-response' ||
  'providerOptions' in block;

export const aiSdk: Codec = {
  name: DIALECT.name,
  kind: 'framework',
  resembles: (message) => hasBlocksOf(DIALECT, message) ?? blocksIn(message).some(isTypicalBlock),
  view,
  textMessage: (role, text) => JSON.stringify({ role, content: text }),
  exactInputs: (message) =>
    exactBlocks(message)
      .map(membersOf)
      .filter((block) => JSON.parse(block.get('type') ?? 'null') === 'tool-call')
      .filter((block) => block.get('providerExecuted') !== 'true')
      .map((block) => block.get('input') ?? '{}'),
};
