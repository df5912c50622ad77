// Converts parts of any format to Anthropic blocks. Stored Anthropic blocks are kept unchanged where possible.

import { arrayOf, membersOf, withMembers } from '#json';
import { fieldsIn } from '../core/fields.js';
import type { Source } from '../core/source.js';
import type { MediaPart, Part, ResultPart } from '../core/view.js';
import { exactBlocks } from '../json/exact.js';
import { objectInput, toolName } from '../render/calls.js';
import { mediaLeftOut, portableMedia } from '../render/media.js';
import { UNFINISHED_CALL, type Call, type Piece } from '../render/pieces.js';
import type { Repairs } from '../render/repairs.js';
import { isBlank, quoted, textBlock, withOnly } from '../render/request.js';
import { isAnthropic } from './codec.js';
import { ANTHROPIC_TOOLS } from './tools.js';

/** The fields allowed in each block type. Anthropic refuses others, though its own SDKs add some to replies. */
const FIELDS = new Map([
  ['"text"', ['text', 'citations']],
  ['"image"', ['source', 'transformations']],
  ['"thinking"', ['thinking', 'signature']],
  ['"tool_use"', ['id', 'name', 'input', 'caller', 'toolset_name']],
  ['"tool_result"', ['tool_use_id', 'content', 'is_error', 'status', 'toolset_name']],
]);

function mediaBlock(part: MediaPart, own: string | undefined): string | undefined {
  const stored = fieldsIn(fieldsIn(JSON.parse(own ?? 'null')).source).type;
  if (stored === 'file' || stored === 'content') return own;
  const media = portableMedia(part);
  if (!media) return undefined;
  const { kind, url, inline } = media;
  const source = inline
    ? { type: 'base64', media_type: inline.mediaType, data: inline.data }
    : { type: 'url', url };
  if (stored === source.type && url === part.url) return own;
  const start = own ?? JSON.stringify({ type: kind === 'image' ? 'image' : 'document' });
  return withMembers(start, { source: JSON.stringify(source) });
}

export class AnthropicBlocks {
  private readonly stored = new Map<Source, string[]>();

  constructor(private readonly repairs: Repairs) {}

  /** Returns the original blocks of a message in Anthropic's format, or [] for any other format. */
  storedIn(source: Source): string[] {
    const blocks = this.stored.get(source) ?? (isAnthropic(source) ? exactBlocks(source.text) : []);
    this.stored.set(source, blocks);
    return blocks;
  }

  original({ source, at }: Piece): string | undefined {
    return this.withKnownFields(this.storedIn(source)[at], source);
  }

  /** Converts text, media or an unknown part to Anthropic blocks. `own` is the part's original Anthropic block, if any. */
  content(part: Part, own: string | undefined, source: Source, takesMedia: boolean): string[] {
    if (part.type === 'text' && !isBlank(part.text)) return [own ?? textBlock(part.text)];
    if (part.type === 'other' && own !== undefined) return [own];
    if (part.type === 'media') {
      const block = takesMedia ? mediaBlock(part, own) : undefined;
      if (block === undefined) this.repairs.add('dropped_block', source);
      else if (block !== (own ?? block)) this.repairs.add('changed_content', source);
      return [block ?? textBlock(mediaLeftOut(part))];
    }
    this.repairs.add(part.type === 'text' ? 'dropped_empty' : 'dropped_block', source);
    return [];
  }

  call(call: Call, id: string): string {
    const { part, source } = call;
    const name = toolName(part.name, ANTHROPIC_TOOLS.maxNameLength);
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

  result(call: Call, result: Piece<ResultPart> | undefined, id: string): string {
    const start = { type: 'tool_result', tool_use_id: id };
    if (!result) return JSON.stringify({ ...start, content: UNFINISHED_CALL, is_error: true });

    const { part, source } = result;
    const own = this.original(result);
    const stored = own === undefined ? undefined : membersOf(own).get('content');
    const content = this.resultContent(part.parts, stored, source);
    const outcome = { is_error: part.isError || undefined, status: part.isRunning && 'running' };
    const block = withMembers(
      own === undefined
        ? JSON.stringify({ ...start, ...outcome })
        : this.withValidStatus(own, result),
      { ...(id !== call.part.id && { tool_use_id: quoted(id) }), content },
    );
    return part.isError ? this.failure(block, source) : block;
  }

  /** Normalises a result's `status`. Anthropic allows three values, and refuses `status` with `is_error`. */
  private withValidStatus(block: string, { part, source }: Piece<ResultPart>): string {
    const members = membersOf(block);
    const status = part.isRunning ? '"running"' : part.isError ? '"failed"' : '"completed"';
    const stored = members.get('status');
    if (stored === undefined || (stored === status && !members.has('is_error'))) return block;
    this.repairs.add('dropped_fields', source);
    return withMembers(block, { status, is_error: undefined });
  }

  private resultContent(
    parts: readonly Part[],
    stored: string | undefined,
    source: Source,
  ): string | undefined {
    if (stored === 'null') this.repairs.add('changed_content', source);
    if (parts.length === 0) return stored === 'null' ? undefined : stored;
    const own = exactBlocks(`{"content":${stored ?? 'null'}}`);
    const [only] = parts;
    if (own.length === 0 && parts.length === 1 && only?.type === 'text')
      return stored ?? quoted(only.text);
    const blocks = parts.flatMap((part, at) =>
      this.content(part, this.withKnownFields(own[at], source), source, true),
    );
    return blocks.join() === own.join() && stored ? stored : arrayOf(blocks);
  }

  /** Makes a failed tool result acceptable to Anthropic, which requires an error result to have text and nothing else. */
  private failure(block: string, source: Source): string {
    const { content } = fieldsIn(JSON.parse(block));
    const blocks = exactBlocks(block);
    if (typeof content === 'string' ? isBlank(content) : blocks.length === 0) {
      this.repairs.add('dropped_empty', source);
      return withMembers(block, { content: quoted('The call failed, and gave no output.') });
    }
    if (blocks.every((inner) => membersOf(inner).get('type') === '"text"')) return block;
    this.repairs.add('changed_content', source);
    const explained = arrayOf([textBlock('The call failed.'), ...blocks]);
    return withMembers(block, { is_error: undefined, status: undefined, content: explained });
  }

  private withKnownFields(block: string | undefined, source: Source): string | undefined {
    if (block === undefined) return undefined;
    const fields = FIELDS.get(membersOf(block).get('type') ?? '');
    const known = fields ? withOnly(block, ['type', 'cache_control', ...fields]) : block;
    if (known !== block) this.repairs.add('dropped_fields', source);
    return known;
  }
}
