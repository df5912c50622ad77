// Counts and measures a file's lines without parsing them.

import { LIMITS } from '#domain';
import { ALWAYS_FITS_IN_HEAP, checkFitsInHeap } from '../json/json-input.js';
import { linesIn } from '../json/json-lines.js';
import type { ReadableFile } from './files.js';

interface LineMeasures {
  readonly lines: number;
  /** The number of the first line that exceeds the size limit of a message. */
  readonly tooLong?: number;
  /** The number of the last line that is long enough to fill the heap if parsed, or 0. Lines from `tooLong` on are ignored. */
  readonly lastHuge: number;
}

/** Measures the lines without buffering them, because a single line may be the whole file. */
export async function measureLines(file: ReadableFile): Promise<LineMeasures> {
  let [lines, length, lastHuge] = [0, 0, 0];
  for await (const chunk of file.chunks()) {
    let start = 0;
    for (let end; (end = chunk.indexOf('\n', start)) !== -1; start = end + 1) {
      length += end - start;
      if (length > LIMITS.messageBytes) return { lines, tooLong: lines + 1, lastHuge };
      if (length > ALWAYS_FITS_IN_HEAP) lastHuge = lines + 1;
      [lines, length] = [lines + 1, 0];
    }
    length += chunk.length - start;
    if (length > LIMITS.messageBytes) return { lines, tooLong: lines + 1, lastHuge };
    if (lines > LIMITS.linesPerImport) return { lines, lastHuge };
  }
  if (length > ALWAYS_FITS_IN_HEAP) lastHuge = lines + 1;
  return { lines: lines + Math.sign(length), lastHuge };
}

export async function checkLinesFitInHeap(file: ReadableFile, upTo: number): Promise<void> {
  if (upTo === 0) return;
  let number = 0;
  for await (const line of linesIn(file.chunks())) {
    number++;
    if (line.length > ALWAYS_FITS_IN_HEAP)
      checkFitsInHeap(line.toString('latin1'), `Line ${number}`);
    if (number === upTo) return;
  }
}
