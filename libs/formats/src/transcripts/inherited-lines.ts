// Reads what a transcript file says about the other files of the same conversation.

import type { Fields } from '../core/fields.js';
import type { Inheritance } from '../core/inheritance.js';
import { linesIn, recordsOn } from '../json/json-lines.js';
import { logCodecOf } from '../read/detection.js';
import { partOf, type ReadableFile } from './files.js';

/** The longest first line to parse. Headers are far shorter, so a longer line must be a whole document. */
const MAX_HEADER_LENGTH = 4 * 2 ** 20;

/** Yields each record of a JSON Lines file, with the byte offset at which its line ends. */
export async function* linesAndEnds(file: ReadableFile): AsyncGenerator<[Fields, number]> {
  let end = 0;
  for await (const line of linesIn(file.chunks())) {
    end += line.length;
    for (const record of recordsOn(line, (value) => logCodecOf(value) !== undefined))
      yield [record, end];
  }
}

export async function inheritanceOf(file: ReadableFile): Promise<Inheritance | undefined> {
  const start = partOf(file, { start: 0, end: Math.min(file.size, MAX_HEADER_LENGTH) });
  for await (const [first] of linesAndEnds(start)) return logCodecOf(first)?.log?.inherits?.(first);
  return undefined;
}
