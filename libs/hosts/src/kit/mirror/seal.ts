// A cursor's seal shows whether a transcript has changed before the cursor. It is made from the length and the ids of the
// last stored line, and never from its text: a hash of the text would let someone confirm a guess of a secret that was erased.

import { isFields, jsonIn } from '#formats';
import { sha256 } from '../store.js';

const ID_FIELDS = ['type', 'uuid', 'id', 'timestamp', 'ordinal'];

/**
 * A seal that fits any complete line, so it only checks that the cursor is at a line's end. Earlier releases sealed a
 * cursor with a hash of the line's text. Such a hash is replaced with this value, until the next sync makes a real seal.
 */
export const ANY_LINE = 'any line';

/** Whether an earlier release made this seal. */
export const isHashOfText = (seal: string): boolean => /^[\da-f]{64}$/.test(seal);

export function sealOf(line: Buffer): string {
  const record = jsonIn(line.toString());
  const ids = isFields(record) ? ID_FIELDS.map((field) => record[field]) : [];
  return `${line.length} ${sha256(JSON.stringify(ids)).slice(0, 16)}`;
}

export function fitsSeal(line: Buffer, seal: string): boolean {
  const endsLine = line.at(-1) === '\n'.charCodeAt(0);
  return seal === ANY_LINE || isHashOfText(seal) ? endsLine : seal === sealOf(line);
}
