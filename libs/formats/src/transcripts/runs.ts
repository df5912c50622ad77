// Splits a file of several conversations ("runs"), given as a JSON array or as one per line.

import { LIMITS, Problem } from '#domain';
import { elementRanges, type ByteRange } from '#json';
import { decodeUtf8, parseJson } from '../json/json-input.js';
import { logCodecOf } from '../read/detection.js';
import { isConversation, looksLikeMessage, readerOf } from './document.js';
import { bytesOf, openingOf, partOf, type ReadableFile } from './files.js';

/** How many conversations are inspected to detect a file's layout, so that one damaged or empty one does not mislead. */
const RUNS_SNIFFED = 10;

interface Line extends ByteRange {
  /** The line number, counting from 1. */
  readonly number: number;
  readonly opensJson: boolean;
}

/** The bytes `{` and `[`. */
const OPENERS = [0x7b, 0x5b];

/** White space, and the bytes of a byte-order mark, are not content. */
const isContent = (byte: number): boolean => byte > 0x20 && ![0xef, 0xbb, 0xbf].includes(byte);

/** Yields the byte range of each line that is not blank. */
async function* lineRanges(chunks: AsyncIterable<Buffer>): AsyncGenerator<Line> {
  let [offset, start, number] = [0, 0, 1];
  let first: number | undefined;
  for await (const chunk of chunks) {
    for (let from = 0; from < chunk.length;) {
      const lineFeed = chunk.indexOf('\n', from);
      const end = lineFeed === -1 ? chunk.length : lineFeed + 1;
      first ??= chunk.subarray(from, end).find(isContent);
      from = end;
      if (lineFeed === -1) break;
      if (first) yield { start, end: offset + end, number, opensJson: OPENERS.includes(first) };
      [start, number, first] = [offset + end, number + 1, undefined];
    }
    offset += chunk.length;
  }
  if (first) yield { start, end: offset, number, opensJson: OPENERS.includes(first) };
}

// Yields the byte range of each line of a file with one conversation per line. Throws at a line that is not JSON: it could
// be a comment or a damaged conversation, so the numbers of later conversations would be a guess.
async function* runLines(chunks: AsyncIterable<Buffer>): AsyncGenerator<ByteRange> {
  for await (const line of lineRanges(chunks)) {
    if (!line.opensJson) throw new SyntaxError(`line ${line.number} is no object or array`);
    yield line;
  }
}

/** Parses a part of a file, or returns undefined if it cannot. Importing that part later reports the reason. */
async function valueOf(part: ReadableFile): Promise<unknown> {
  if (part.size > LIMITS.requestBytes) return undefined;
  const bytes = await bytesOf(part);
  try {
    return parseJson(decodeUtf8(bytes, 'A run'), 'A run');
  } catch (error) {
    if (error instanceof Problem) return undefined;
    throw error;
  }
}

async function firstRanges(ranges: AsyncIterable<ByteRange>): Promise<ByteRange[]> {
  const first: ByteRange[] = [];
  try {
    for await (const range of ranges) if (first.push(range) === RUNS_SNIFFED) break;
  } catch (error) {
    if (!(error instanceof SyntaxError)) throw error;
  }
  return first;
}

async function areRuns(file: ReadableFile, ranges: readonly ByteRange[]): Promise<boolean> {
  let hasRun = false;
  for (const range of ranges) {
    const value = await valueOf(partOf(file, range));
    if (logCodecOf(value)) return false;
    if (isConversation(value)) hasRun = true;
    else if (looksLikeMessage(value)) return false;
  }
  return hasRun;
}

async function splitIntoRuns(
  file: ReadableFile,
  ranges: AsyncIterable<ByteRange>,
): Promise<ReadableFile[]> {
  const runs: ReadableFile[] = [];
  try {
    for await (const range of ranges) {
      if (runs.push(partOf(file, range)) > LIMITS.runsPerFile)
        throw new Problem(
          'too_large',
          `The file has more than ${LIMITS.runsPerFile} runs. Split it.`,
        );
    }
  } catch (error) {
    if (!(error instanceof SyntaxError)) throw error;
    throw new Problem('invalid_request', `The file is not valid JSON: ${error.message}.`);
  }
  return runs;
}

/** Splits a file of several conversations into one readable file for each. Undefined if it is not such a file. */
export async function runsIn(file: ReadableFile): Promise<ReadableFile[] | undefined> {
  const opening = (await openingOf(file)).toString().trimStart();
  // A pretty-printed document is not split by line, though one of its lines may be a whole conversation.
  const lines = /^[^\n]*[[{,]\s*\n/.test(opening)
    ? []
    : await firstRanges(lineRanges(file.chunks()));
  if (lines.length > 1 && (await areRuns(file, lines)))
    return splitIntoRuns(file, runLines(file.chunks()));
  if (!opening.startsWith('[')) return undefined;
  const elements = await firstRanges(elementRanges(file.chunks()));
  if (!(await areRuns(file, elements))) return undefined;
  return splitIntoRuns(file, elementRanges(file.chunks()));
}

export function chooseRun<Run>(runs: readonly Run[], run: number | undefined): Run {
  const chosen = runs[run ?? (runs.length === 1 ? 0 : -1)];
  if (chosen) return chosen;
  throw new Problem(
    'invalid_request',
    runs.length === 1
      ? 'The file holds one run. Leave out "run".'
      : `The file holds ${runs.length} runs. Choose one with "run" (--run), from 0 to ${runs.length - 1}.`,
  );
}

/** Returns the id of the conversation in this file, if its format has an id that stays the same across exports. */
export async function idOfRun(run: ReadableFile): Promise<string | undefined> {
  const value = await valueOf(run);
  return readerOf(value)?.reader.idOf?.(value);
}
