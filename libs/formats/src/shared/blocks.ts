// Readers for kinds of content block that several formats have.

import { arrayAt, objectAt, stringAt } from '../core/checks.js';
import { isAbsent, objectsIn, stringIn, stringOrJson, type Fields } from '../core/fields.js';
import type { CallPart } from '../core/view.js';

export interface TypedBlock {
  readonly type: string;
  readonly part: Fields;
  readonly field: string;
}

/** Reads an array of objects that each have a `type`, keeping each one's path for error messages. */
export const typedBlocksAt = (list: unknown, at: string): TypedBlock[] =>
  arrayAt(list, at, (element, field) => {
    const part = objectAt(element, field);
    return { type: stringAt(part.type, `${field}.type`), part, field };
  });

/** Reads a tool call, given the names of its fields that contain the call's id and the tool's name. */
export const readCall = (
  block: Fields,
  at: string,
  [id, name]: readonly [string, string],
  input: string,
): CallPart => ({
  type: 'call',
  id: stringAt(block[id], `${at}.${id}`),
  name: stringAt(block[name], `${at}.${name}`),
  input,
});

/** Returns the value of the first of `fields` that a tool call has, as text. */
export const firstInputIn = (call: Fields, fields: readonly string[]): string =>
  stringOrJson(fields.map((name) => call[name]).find((value) => !isAbsent(value)) ?? '');

/** Returns the `text` of each block that has one, whatever the block's type. */
export const textsOf = (blocks: unknown): string[] =>
  objectsIn(blocks).flatMap(({ text }) => stringIn(text) ?? []);

/** Returns the texts of content that is a string or a list of blocks, skipping blocks of other types. */
export const textBlocksOf = (content: unknown): string[] =>
  typeof content === 'string'
    ? [content]
    : textsOf(objectsIn(content).filter(({ type }) => type === 'text'));
