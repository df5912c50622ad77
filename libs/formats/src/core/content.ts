import { arrayAt, FormatMismatch, objectAt, stringAt } from './checks.js';
import { isFields, listIn, stringIn, type Fields } from './fields.js';
import type { MediaPart, Part } from './view.js';

/** Reads the content blocks that are specific to one format. Returns undefined for any other block. */
export type BlockReader = (block: Fields, field: string) => Part | undefined;

/** A format's name, and the content block types that are characteristic of that format. */
export interface Dialect {
  readonly name: string;
  readonly blocks: readonly string[];
}

/** Block types that belong to specific formats. Any other format rejects them, rather than lose their calls and text. */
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

/** Whether a block identifies its format, by its type or, for `image`, `document` and `thinking` blocks, by its shape. */
const isDistinctive = (block: Fields): boolean =>
  DISTINCTIVE_BLOCKS.has(block.type) ||
  ((block.type === 'image' || block.type === 'document') && isFields(block.source)) ||
  (block.type === 'thinking' && 'signature' in block);

const hasBlockType = ({ blocks }: Dialect, { type }: Fields): boolean =>
  blocks.includes(type as string);

export const isForeignBlock = (dialect: Dialect, block: Fields): boolean =>
  isDistinctive(block) && !hasBlockType(dialect, block);

export const blocksIn = ({ content }: Fields): Fields[] => listIn(content).filter(isFields);

/** Whether the message's first format-specific block belongs to `dialect`. Undefined if no block is format-specific. */
export function hasBlocksOf(dialect: Dialect, message: Fields): boolean | undefined {
  const block = blocksIn(message).find(isDistinctive);
  return block && hasBlockType(dialect, block);
}

/** Reads a message's `content` in its usual forms: a string, or an array of typed blocks. */
export function readContent(
  dialect: Dialect,
  content: unknown,
  field: string,
  readBlock: BlockReader,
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
    return readBlock(block, at) ?? unknownBlock(name, block);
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

/** Keeps an unknown block as JSON text. Long base64 strings are file data, so they become `[data]`. */
export function unknownBlock(name: string, block: Fields): Part {
  const text = JSON.stringify(block, (_, value: unknown) =>
    typeof value === 'string' && value.length > 4096 && /^(data:[^,]*,)?[\w+/=-]{1024}/.test(value)
      ? '[data]'
      : value,
  );
  return { type: 'other', name, text };
}
