// Reads a message's content blocks: Anthropic's, plus a few that Cline's SDK and Roo Code add.

import { ANTHROPIC_BLOCKS, readAnthropicBlock } from '../anthropic/codec.js';
import { stringAt } from '../core/checks.js';
import { dataUrl, readContent, type BlockReader } from '../core/content.js';
import { fieldsIn, isFields, stringIn, stringOrJson, type Fields } from '../core/fields.js';
import type { MediaPart, Part } from '../core/view.js';

export const FORMAT = 'cline';

const DIALECT = { name: FORMAT, blocks: ANTHROPIC_BLOCKS };

function generatedMedia({ modality, mediaType, source }: Fields): MediaPart {
  const { data, url } = fieldsIn(source);
  const kind = modality === 'image' || modality === 'audio' ? modality : 'file';
  return { type: 'media', kind, url: dataUrl(mediaType, data) ?? stringIn(url) };
}

/** Reads a result. The SDK stores whatever the tool returned: text, blocks, or arbitrary objects. */
function outputOf(content: unknown, field: string): Part[] {
  return [content ?? []].flat().flatMap((item) => {
    const isBlock =
      isFields(item) && /^(text|image|file|document)$/.test(stringIn(item.type) ?? '');
    if (isBlock) return partsOf([item], field);
    return { type: 'text', text: stringOrJson(item) };
  });
}

const readBlock: BlockReader = (block, field) => {
  switch (block.type) {
    case 'reasoning':
    case 'thoughtSignature':
      return { type: 'reasoning', text: stringIn(block.text) ?? '' };
    case 'file': {
      const path = stringAt(block.path, `${field}.path`);
      const content = stringAt(block.content, `${field}.content`);
      const text = `<file_content path="${path}">\n${content}\n</file_content>`;
      return { type: 'text', text, said: '' };
    }
    case 'media':
      return generatedMedia(fieldsIn(block.media));
    case 'image':
      return 'source' in block
        ? readAnthropicBlock(block, field)
        : { type: 'media', kind: 'image', url: dataUrl(block.mediaType, block.data) };
    case 'tool_result':
      return {
        type: 'result',
        ids: [stringAt(block.tool_use_id, `${field}.tool_use_id`)],
        isError:
          block.is_error === true ||
          [block.content].flat().some((item) => fieldsIn(item).success === false),
        parts: outputOf(block.content, `${field}.content`),
      };
    default:
      return readAnthropicBlock(block, field);
  }
};

export const partsOf = (content: unknown, field: string): Part[] =>
  readContent(DIALECT, content, field, readBlock);
