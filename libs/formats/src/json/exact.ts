// Extracts the original JSON text of blocks and call inputs from a message, since parsing would round large numbers.

import { membersOf } from '#json';
import { elementsIn } from './lenient.js';

/** Returns the original JSON text of each block in a message's `content`, or [] if that is a string. */
export function exactBlocks(message: string): string[] {
  return elementsIn(membersOf(message).get('content'));
}

/** Returns the first of `fields` that the call has: its value if it is a string, or else its original JSON. */
export function exactInputIn(call: string | undefined, fields: readonly string[]): string {
  const members = membersOf(call ?? '{}');
  const json = fields.map((name) => members.get(name) ?? 'null').find((text) => text !== 'null');
  return json?.startsWith('"') ? (JSON.parse(json) as string) : (json ?? '');
}

/** Returns the original JSON text of `field` from each of the message's blocks of the given type. */
export function exactFields(message: string, type: string, field: string): string[] {
  return exactBlocks(message)
    .map(membersOf)
    .filter((block) => JSON.parse(block.get('type') ?? 'null') === type)
    .map((block) => block.get(field) ?? '{}');
}

/** Returns the original JSON text of a transcript line's `message` field. */
export const exactMessageIn = (line: string): string => membersOf(line).get('message') ?? '{}';
