// What the codecs of tools' logs share.

import { crc32 } from 'node:zlib';
import { isPrintable, LIMITS } from '#domain';
import { compact, membersOf } from '#json';
import { fieldsIn, stringIn } from './fields.js';

/** In 31 bits, which V8 holds without a number object. */
export const checksum = (value: unknown): number =>
  crc32(typeof value === 'string' ? value : JSON.stringify(value ?? null)) >>> 1;

export const idIn = (value: unknown): string | undefined =>
  typeof value === 'string' && isPrintable(value, LIMITS.keyLength) ? value : undefined;

/** Null is a root. A line that names nothing follows the line before it. */
export const parentIn = (value: unknown): string | null | undefined =>
  value === null ? null : idIn(value);

/** Such as `system compact_boundary`, for a line that is no message. */
export function kindOfLine(line: unknown): string {
  const { type, subtype, payload } = fieldsIn(line);
  const names = [type, subtype ?? fieldsIn(payload).type].flatMap((name) => stringIn(name) ?? []);
  return names.join(' ') || 'other';
}

/** A message that was sent with line breaks in its JSON would not be one line. */
export const onOneLine = (json: string): string => (json.includes('\n') ? compact(json) : json);

export const exactMessageIn = (line: string): string => membersOf(line).get('message') ?? '{}';
