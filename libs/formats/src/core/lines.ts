// Helpers for reading and writing the lines of agents' transcript files.

import { crc32 } from 'node:zlib';
import { isPrintable, LIMITS } from '#domain';
import { compact } from '#json';
import { fieldsIn, stringIn } from './fields.js';

/** A CRC-32 cut to 31 bits, so that V8 can store it as a small integer without allocating. */
export const checksum = (value: unknown): number =>
  crc32(typeof value === 'string' ? value : JSON.stringify(value ?? null)) >>> 1;

export const idIn = (value: unknown): string | undefined =>
  typeof value === 'string' && isPrintable(value, LIMITS.keyLength) ? value : undefined;

/** Reads a parent id. Null marks a root, and undefined means that the line follows the previous line. */
export const parentIn = (value: unknown): string | null | undefined =>
  value === null ? null : idIn(value);

/** Returns a label for a transcript line that is not a message, such as `system compact_boundary`. */
export function kindOfLine(line: unknown): string {
  const { type, subtype, payload } = fieldsIn(line);
  const names = [type, subtype ?? fieldsIn(payload).type].flatMap((name) => stringIn(name) ?? []);
  return names.join(' ') || 'other';
}

/** Removes the white space from multi-line JSON, so that it can be written as one line of a JSON Lines file. */
export const onOneLine = (json: string): string => (json.includes('\n') ? compact(json) : json);

/** Decodes a stored message's bytes to JSON text that fits on one line. */
export const lineOf = (body: Uint8Array): string => onOneLine(Buffer.from(body).toString());
