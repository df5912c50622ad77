// Erases all that a person, a model or a tool wrote in a message, and keeps its structure.

import { arrayOf, childrenOf, objectOf, rootOf, type Span } from '#json';
import { ERASED_INPUT, type FieldKind, type Structure } from '../core/structure.js';
import { isStructure, kindOfField } from './fields.js';
import {
  erasedString,
  goesWithSignature,
  inList,
  isData,
  isWalked,
  memberOf,
  MessageObject,
  QUOTED_ERASED,
  standInFor,
  structureOf,
  TOP,
  voidSignature,
  type Place,
} from './objects.js';

/** The fields with the input or the output of a tool, which show that they were erased. Other data is just emptied. */
const SHOWN = /^(input|rawInput|arguments|args|value|output|content)$/;

/** Returns what is left of an object or a list that has no structure. */
function erasedData(json: string, { field = 'value' }: Place): string {
  if (!SHOWN.test(field)) return json.startsWith('{') ? '{}' : '[]';
  return json.startsWith('{') ? ERASED_INPUT : arrayOf([QUOTED_ERASED]);
}

class MessageEraser {
  constructor(
    private readonly json: string,
    private readonly structure: Structure,
  ) {}

  value(span: Span, kind: FieldKind, place: Place): string {
    const text = this.json.slice(span.start, span.end);
    if (kind === 'fixed') return text;
    if (kind === 'data' && /^[[{]/.test(text)) return erasedData(text, place);
    if (text.startsWith('{')) return this.object(span, kind, place);
    if (text.startsWith('[')) {
      const isEmptied = kind === 'extras' || !isWalked(kind, place);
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
      const element = this.value(value, kind, inList(place));
      const isRepeat = element === QUOTED_ERASED && elements.at(-1) === element;
      if (!isRepeat || kind === 'mixed') elements.push(element);
    }
    return arrayOf(elements);
  }

  private object(span: Span, within: FieldKind, place: Place): string {
    const object = new MessageObject(this.json, span, place);
    const isForeign = within === 'mixed' && !this.structure.isOwn?.(object);
    if (isForeign || isData(object)) return erasedData('{}', place);
    const whole = this.structure.erasedObject?.(object) ?? standInFor(object, this.structure);
    if (whole !== undefined) return whole;
    const members = object.members.flatMap(({ name = '', value }) => {
      const kind = kindOfField(name, object, within, this.structure);
      if (kind === undefined || goesWithSignature(name, object)) return [];
      const text =
        kind === 'signature'
          ? voidSignature(name, object)
          : this.value(value, kind, memberOf(object, name));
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
  const eraser = new MessageEraser(json, structure ?? {});
  return eraser.value(rootOf(json), structure ? 'content' : 'data', TOP);
}
