// Erases all that a person, a model or a tool wrote in a message, and keeps its structure.

import { arrayOf, childrenOf, objectOf, rootOf, type Span } from '#json';
import type { FieldKind, Structure } from '../core/structure.js';
import { isData, isStructure, kindOfField } from './fields.js';
import {
  erasedString,
  goesWithSignature,
  MessageObject,
  QUOTED_ERASED,
  standInFor,
  structureOf,
  TOP,
  voidSignature,
  type Place,
} from './objects.js';

const emptyLike = (json: string): string =>
  json.startsWith('{') ? '{}' : json.startsWith('[') ? '[]' : QUOTED_ERASED;

class MessageEraser {
  constructor(
    private readonly json: string,
    private readonly structure: Structure,
  ) {}

  value(span: Span, kind: FieldKind, place: Place): string {
    const text = this.json.slice(span.start, span.end);
    if (kind === 'fixed') return text;
    if (text.startsWith('{')) return kind === 'data' ? '{}' : this.object(span, kind, place);
    if (text.startsWith('[')) {
      const isEmptied = kind === 'data' || kind === 'extras' || place.isInList;
      return isEmptied ? '[]' : this.list(span, kind, place);
    }
    if (isStructure(text, kind)) return text;
    if (kind === 'number') return '0';
    const written = text.startsWith('"') ? (JSON.parse(text) as string) : text;
    return JSON.stringify(erasedString(written, place, this.structure));
  }

  private list(span: Span, kind: FieldKind, place: Place): string {
    const elements: string[] = [];
    for (const { value } of childrenOf(this.json, span)) {
      const element = this.value(value, kind, { ...place, isInList: true });
      if (element !== QUOTED_ERASED || elements.at(-1) !== element) elements.push(element);
    }
    return arrayOf(elements);
  }

  private object(span: Span, within: FieldKind, place: Place): string {
    const object = new MessageObject(this.json, span, place);
    if (isData(object)) return '{}';
    const whole = this.structure.erasedObject?.(object) ?? standInFor(object, this.structure);
    if (whole !== undefined) return whole;
    const members = object.members.flatMap(({ name = '', value }) => {
      const kind = kindOfField(name, object, within, this.structure);
      if (kind === undefined || goesWithSignature(name, object)) return [];
      const text =
        kind === 'signature'
          ? voidSignature(name, object)
          : this.value(value, kind, { field: name, parent: object, isInList: false });
      return text === undefined ? [] : [[name, text] as const];
    });
    return objectOf(members);
  }
}

/**
 * Returns a message without anything that was written in it. The result does not depend on what was written, so it is the same
 * for a message that has been erased before, in part or as a whole.
 */
export function eraseMessage(json: string, format: string): string {
  const structure = structureOf(json, format);
  if (!structure) return emptyLike(json.trimStart());
  return new MessageEraser(json, structure).value(rootOf(json), 'content', TOP);
}
