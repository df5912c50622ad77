// The objects of a message, and the forms that stand in for those which cannot be erased field by field.

import { childrenOf, objectOf, rootOf, type Child, type Span } from '#json';
import {
  BLANK_IMAGE,
  ERASED,
  ERASED_INPUT,
  type FieldKind,
  type Shape,
  type Structure,
} from '../core/structure.js';
import { logCodecOf } from '../read/detection.js';
import { findCodec } from '../registry/codecs.js';

const MAX_LABEL_LENGTH = 256;

export const QUOTED_ERASED = JSON.stringify(ERASED);

/** Where a value is in a message. */
export interface Place extends Pick<Shape, 'field' | 'parent' | 'isInList'> {
  /** The number of objects and lists around the value. */
  readonly depth: number;
}

export const TOP: Place = { field: undefined, parent: undefined, isInList: false, depth: 0 };

/** Real messages nest far less. The limit keeps the time linear, since each level is scanned once more. */
const MAX_DEPTH = 24;

export const inList = (list: Place): Place => ({ ...list, isInList: true, depth: list.depth + 1 });

export const memberOf = (parent: MessageObject, field: string | undefined): Place => ({
  field,
  parent,
  isInList: false,
  depth: parent.depth + 1,
});

/** Whether the elements of a list can have structure. */
export const isWalked = (kind: FieldKind, { isInList, depth }: Place): boolean =>
  depth <= MAX_DEPTH && (!isInList || kind === 'mixed');

/** An object in a tool's output that has none of these fields is no block, but whatever the tool returned. */
const FIELDS_OF_BLOCKS = `type content_type text parts outcome success functionCall
  functionResponse inlineData fileData`.split(/\s+/);

/** Whether nothing in an object is structure, although the field that holds it may have objects with structure. */
export function isData(object: MessageObject): boolean {
  const isOutput = object.field === 'content' || object.field === 'output';
  const isBlock = (): boolean => FIELDS_OF_BLOCKS.some((name) => object.has(name));
  return object.depth > MAX_DEPTH || (isOutput && !isBlock());
}

export class MessageObject implements Shape {
  readonly field: Shape['field'];
  readonly parent: Shape['parent'];
  readonly isInList: boolean;
  readonly depth: number;
  readonly members: readonly Child[];
  private readonly values: ReadonlyMap<string | undefined, Span>;

  constructor(
    private readonly json: string,
    span: Span,
    place: Place,
  ) {
    ({
      field: this.field,
      parent: this.parent,
      isInList: this.isInList,
      depth: this.depth,
    } = place);
    this.members = [...childrenOf(json, span)];
    this.values = new Map(this.members.map(({ name, value }) => [name, value]));
  }

  has(name: string): boolean {
    return this.values.has(name);
  }

  textOf(name: string): string | undefined {
    const span = this.values.get(name);
    return span && this.json.slice(span.start, span.end);
  }

  label(name: string): string {
    const text = this.textOf(name) ?? '';
    const isShortString = text.startsWith('"') && text.length <= MAX_LABEL_LENGTH;
    return isShortString ? (JSON.parse(text) as string) : '';
  }
}

/**
 * Returns the structure of a message, or undefined if it is arbitrary JSON. A line of an agent's log keeps its structure
 * under a format without a codec too, which is how the Claude Agent SDK's store keeps the lines of subagents.
 */
export function structureOf(json: string, format: string): Structure | undefined {
  if (json[rootOf(json).start] !== '{') return undefined;
  const codec = findCodec(format) ?? logCodecOf(JSON.parse(json));
  return codec && (codec.structure ?? {});
}

const MEDIA_TYPE =
  /^(image|file|audio|video|document|media|blob|image_url|(input|output)_(image|file|audio)|(image|file)-(data|url|id|file-id|reference)|reasoning-file)$/;

/** The fields that hold the bytes of media, or say where they are. Such a value is of no use once a part is erased. */
const PAYLOAD =
  /^(data|url|image|audio|file|result|\$bytes|image_url|file_(data|url|id)|file(Id|Uri))$/;

export const isPayload = ({ field, parent }: Place): boolean =>
  PAYLOAD.test(field ?? '') && parent?.label('type') !== 'text';

function withFieldsOf(object: MessageObject, names: readonly string[], others: object): string {
  const kept = names.flatMap((name) => {
    const text = object.textOf(name);
    return text === undefined ? [] : [[name, text] as const];
  });
  const added = Object.entries(others).map(
    ([name, value]) => [name, JSON.stringify(value)] as const,
  );
  return objectOf([...kept, ...added]);
}

/** Returns the valid block that stands in for erased media or encrypted content. Undefined for any other object. */
export function standInFor(object: MessageObject, structure: Structure): string | undefined {
  const type = object.label('type');
  if (object.has('inlineData') || object.has('fileData')) return JSON.stringify({ text: ERASED });
  if (type === 'redacted_thinking')
    return JSON.stringify({ type: 'thinking', thinking: ERASED, signature: '' });
  if (type.includes('compaction') && object.has('encrypted_content')) {
    const content = [{ type: 'input_text', text: ERASED }];
    return JSON.stringify({ type: 'message', role: 'user', content });
  }
  if (type === 'image_generation_call')
    return withFieldsOf(object, ['type', 'id'], { status: 'completed', result: BLANK_IMAGE });
  // The result of a computer call must be an image.
  if (type === 'computer_screenshot') {
    const field = object.has('data') ? 'data' : 'image_url';
    return JSON.stringify({ type, [field]: `data:image/png;base64,${BLANK_IMAGE}` });
  }
  if (type === 'document' && !object.isInList && object.parent)
    return JSON.stringify({
      type,
      source: { type: 'text', media_type: 'text/plain', data: ERASED },
    });
  const isBlock = object.isInList || object.field === 'output' || object.field === 'content';
  if (!isBlock || !(MEDIA_TYPE.test(type) || type === 'encrypted_content')) return undefined;
  const ids = object.has('messageID') ? ['id', 'sessionID', 'messageID'] : [];
  return withFieldsOf(
    object,
    ids,
    structure.erasedMedia?.(object) ?? { type: 'text', text: ERASED },
  );
}

/**
 * Whether a field goes with its object's signature. The id of encrypted reasoning does: a provider that is sent only the id
 * looks for a copy of its own, and refuses the request if it has none.
 */
export const goesWithSignature = (name: string, holder: MessageObject): boolean =>
  name === 'id' &&
  holder.label('type') === 'reasoning' &&
  holder.textOf('encrypted_content')?.startsWith('"') === true;

/** Returns the JSON text of a signature that no longer holds, or undefined if its field is removed. */
export const voidSignature = (name: string, holder: Shape): string | undefined =>
  name === 'signature' && holder.label('type') === 'thinking' ? '""' : undefined;

/** Returns what is left of a string when all that was written in it is erased. */
export function erasedString(text: string, { field, parent }: Place, structure: Structure): string {
  if (text === '') return text;
  if (field === 'arguments') return ERASED_INPUT;
  return (parent && structure.erasedText?.(text, field ?? '', parent)) ?? ERASED;
}
