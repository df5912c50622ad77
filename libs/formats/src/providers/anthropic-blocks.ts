// Parts of any format as Anthropic's blocks. A block that was Anthropic's stays as it is, if it can.

import { arrayOf, membersOf, withMembers } from '#json';
import { exactBlocks } from '../content.js';
import type { MediaPart, Part } from '../view.js';
import { objectInput, toolName } from './calls.js';
import { mediaLeftOut, portableMedia } from './media.js';
import type { Repairs } from './repairs.js';
import { isBlank, textBlock } from './request.js';
import { LONGEST_NAME } from './tools.js';
import { UNFINISHED, type Call, type Piece, type Source } from './turns.js';

const quoted = (text: string): string => JSON.stringify(text);

function mediaBlock(part: MediaPart): string | undefined {
  const media = portableMedia(part);
  if (!media) return undefined;
  const { kind, url, inline } = media;
  const source = inline
    ? { type: 'base64', media_type: inline.mediaType, data: inline.data }
    : { type: 'url', url };
  return JSON.stringify({ type: kind === 'image' ? 'image' : 'document', source });
}

export class AnthropicBlocks {
  private readonly stored = new Map<Source, string[]>();

  constructor(private readonly repairs: Repairs) {}

  /** The blocks of a message that is Anthropic's own. */
  storedIn(source: Source): string[] {
    const blocks =
      this.stored.get(source) ?? (source.format === 'anthropic' ? exactBlocks(source.text) : []);
    this.stored.set(source, blocks);
    return blocks;
  }

  original({ source, at }: Piece): string | undefined {
    return this.storedIn(source)[at];
  }

  /** For a part that is no call, result or reasoning. Only a user's turn may hold media. */
  content(part: Part, own: string | undefined, source: Source, takesMedia: boolean): string[] {
    if (part.type === 'text' && !isBlank(part.text)) return [own ?? textBlock(part.text)];
    if (part.type === 'other' && own !== undefined) return [own];
    if (part.type === 'media') {
      const block = takesMedia ? (own ?? mediaBlock(part)) : undefined;
      if (block === undefined) this.repairs.add('dropped_block', source);
      return [block ?? textBlock(mediaLeftOut(part))];
    }
    this.repairs.add(part.type === 'text' ? 'dropped_empty' : 'dropped_block', source);
    return [];
  }

  call(call: Call, id: string): string {
    const { part, source } = call;
    const name = toolName(part.name, LONGEST_NAME.anthropic);
    const input = objectInput(call.input);
    const isWrapped = input !== (call.input.trim() || '{}');
    if (id !== part.id || name !== part.name || isWrapped) this.repairs.add('changed_call', source);
    const own = this.original(call);
    return withMembers(own ?? '{"type":"tool_use"}', {
      ...((own === undefined || id !== part.id) && { id: quoted(id) }),
      ...((own === undefined || name !== part.name) && { name: quoted(name) }),
      input,
    });
  }

  result({ result, part: call }: Call, id: string): string {
    const start = { type: 'tool_result', tool_use_id: id };
    if (!result) return JSON.stringify({ ...start, content: UNFINISHED, is_error: true });

    const { part, source } = result;
    const own = this.original(result);
    const stored = own === undefined ? [] : exactBlocks(own);
    const [only, ...more] = part.parts;
    const isString = stored.length === 0 && only?.type === 'text' && more.length === 0;
    const blocks = isString
      ? []
      : part.parts.flatMap((inner, at) => this.content(inner, stored[at], source, true));
    const isEmpty = isString ? isBlank(only.text) : blocks.length === 0;

    let content = own === undefined ? undefined : membersOf(own).get('content');
    if (isEmpty && part.isError) {
      this.repairs.add('dropped_empty', source);
      content = quoted('The call failed, and gave no output.');
    } else if (own === undefined || blocks.join() !== stored.join()) {
      content = isString ? quoted(only.text) : arrayOf(blocks);
    }
    const block = own ?? JSON.stringify({ ...start, is_error: part.isError || undefined });
    return withMembers(block, { ...(id !== call.id && { tool_use_id: quoted(id) }), content });
  }
}
