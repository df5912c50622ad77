// A cursor's seal shows whether a transcript has changed before the cursor. It is made from the length and the ids of the
// last stored line, and never from its text: a hash of the text would let someone confirm a guess of a secret that was erased.

import { isFields, jsonIn } from '#formats';
import { sha256 } from '../store.js';

const ID_FIELDS = ['type', 'uuid', 'id', 'timestamp', 'ordinal'];

/** Takes the place of a hash of text, which earlier releases stored. It fits wherever a line ends. */
export const ANY_LINE = 'any line';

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
