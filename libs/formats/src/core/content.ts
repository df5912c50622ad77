import { elementsOf, membersOf } from '#json';
import {
  arrayAt,
  FormatMismatch,
  isFields,
  listIn,
  objectAt,
  stringAt,
  stringIn,
  type Fields,
} from './fields.js';
import type { MediaPart, Part } from './view.js';

/** Reads the blocks that one format has of its own. `undefined` for any other. */
export type BlockReader = (block: Fields, field: string) => Part | undefined;

/** A format's name, and the types of `DISTINCTIVE_BLOCKS` that it has. */
export interface Dialect {
  readonly name: string;
  readonly blocks: readonly string[];
}

/** Blocks that belong to one format only. If another let them pass as unknown, it would lose their calls and text. */
const DISTINCTIVE_BLOCKS = new Set<unknown>([
  'image_url',
  'input_audio',
  'tool_use',
  'tool_result',
  'server_tool_use',
  'redacted_thinking',
  'input_text',
  'output_text',
  'input_image',
  'tool-call',
  'tool-result',
  'toolCall',
]);

/** Several formats have blocks named `image`, `document` and `thinking`, so there it takes the shape too. */
const isDistinctive = (block: Fields): boolean =>
  DISTINCTIVE_BLOCKS.has(block.type) ||
  ((block.type === 'image' || block.type === 'document') && isFields(block.source)) ||
  (block.type === 'thinking' && 'signature' in block);

const isOf = ({ blocks }: Dialect, { type }: Fields): boolean => blocks.includes(type as string);

export const isForeignBlock = (dialect: Dialect, block: Fields): boolean =>
  isDistinctive(block) && !isOf(dialect, block);

export const blocksIn = ({ content }: Fields): Fields[] => listIn(content).filter(isFields);

/** Whether the message's blocks are those of this format. Undefined if no block tells. */
export function hasBlocksOf(dialect: Dialect, message: Fields): boolean | undefined {
  const block = blocksIn(message).find(isDistinctive);
  return block && isOf(dialect, block);
}

/** `content` as most formats have it: a string, or an array of typed blocks. */
export function readContent(
  dialect: Dialect,
  content: unknown,
  field: string,
  own: BlockReader,
): Part[] {
  if (typeof content === 'string') return [{ type: 'text', text: content }];
  if (!Array.isArray(content)) {
    throw new FormatMismatch(
      field,
      content === undefined ? 'is missing' : 'must be a string or an array',
    );
  }
  return arrayAt(content, field, (element, at): Part => {
    const block = objectAt(element, at);
    const name = stringAt(block.type, `${at}.type`);
    if (name === 'text') return { type: 'text', text: stringAt(block.text, `${at}.text`) };
    if (isForeignBlock(dialect, block))
      throw new FormatMismatch(`${at}.type`, `is "${name}", which ${dialect.name} does not have`);
    return own(block, at) ?? unknownBlock(name, block);
  });
}

export const dataUrl = (mediaType: unknown, data: unknown): string | undefined =>
  typeof mediaType === 'string' && typeof data === 'string'
    ? `data:${mediaType};base64,${data}`
    : undefined;

export function mediaKindOf(mediaType: unknown): MediaPart['kind'] {
  const [family] = (stringIn(mediaType) ?? '').split('/');
  return family === 'image' || family === 'audio' ? family : 'file';
}

/** The exact text of each block of a message's `content`. None if that is a string. */
export function exactBlocks(message: string): string[] {
  const content = membersOf(message).get('content');
  return content?.startsWith('[') ? [...elementsOf(content)] : [];
}

/** The first of these fields of a call that is there: a string's value, or else the exact JSON. */
export function exactInputIn(call: string | undefined, fields: readonly string[]): string {
  const members = membersOf(call ?? '{}');
  const json = fields.map((name) => members.get(name) ?? 'null').find((text) => text !== 'null');
  return json?.startsWith('"') ? (JSON.parse(json) as string) : (json ?? '');
}

/** The exact text of one field, in each block of one type. */
export function exactFields(message: string, type: string, field: string): string[] {
  return exactBlocks(message)
    .map(membersOf)
    .filter((block) => JSON.parse(block.get('type') ?? 'null') === type)
    .map((block) => block.get(field) ?? '{}');
}

/** Long runs of base64 are files in a shape that is not known, and are not read as text. */
export function unknownBlock(name: string, block: Fields): Part {
  const text = JSON.stringify(block, (_, value: unknown) =>
    typeof value === 'string' && value.length > 4096 && /^(data:[^,]*,)?[\w+/=-]{1024}/.test(value)
      ? '[data]'
      : value,
  );
  return { type: 'other', name, text };
}
