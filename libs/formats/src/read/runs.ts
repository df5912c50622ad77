// A file that holds many conversations: as a JSON array of them, or with one on each line.

import { LIMITS, Problem } from '#domain';
import { elementRanges, type ByteRange } from '#json';
import { decodeUtf8, parseJson } from '../json/json-input.js';
import { logOf } from './detection.js';
import { isConversation, looksLikeMessage, readerOf } from './document.js';
import { bytesOf, openingOf, partOf, type ReadableFile } from './files.js';

/** More than one is looked at, so that a damaged or empty first run does not hide the others. */
const RUNS_SNIFFED = 10;

interface Line extends ByteRange {
  /** From 1. */
  readonly number: number;
  readonly opensJson: boolean;
}

/** `{` and `[`. */
const OPENERS = [0x7b, 0x5b];

/** White space, and the bytes of a byte-order mark, are not content. */
const isContent = (byte: number): boolean => byte > 0x20 && ![0xef, 0xbb, 0xbf].includes(byte);

/** The lines that are not blank. */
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

/** A line of prose could be a comment or what is left of a run, so the numbers of later runs would be a guess. */
async function* runLines(chunks: AsyncIterable<Buffer>): AsyncGenerator<ByteRange> {
  for await (const line of lineRanges(chunks)) {
    if (!line.opensJson) throw new SyntaxError(`line ${line.number} is no object or array`);
    yield line;
  }
}

/** Undefined for a part that cannot be parsed. Importing it will say why. */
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

async function firstOf(ranges: AsyncIterable<ByteRange>): Promise<ByteRange[]> {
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
    if (logOf(value)) return false;
    if (isConversation(value)) hasRun = true;
    else if (looksLikeMessage(value)) return false;
  }
  return hasRun;
}

async function allOf(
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

/** Each run as a file of its own, or undefined if the file is not a list of runs. */
export async function runsIn(file: ReadableFile): Promise<ReadableFile[] | undefined> {
  const opening = (await openingOf(file)).toString().trimStart();
  // In a document that is spread over lines, one line may happen to hold a whole conversation.
  const lines = /^[^\n]*[[{,]\s*\n/.test(opening) ? [] : await firstOf(lineRanges(file.chunks()));
  if (lines.length > 1 && (await areRuns(file, lines))) return allOf(file, runLines(file.chunks()));
  if (opening.startsWith('[') && (await areRuns(file, await firstOf(elementRanges(file.chunks())))))
    return allOf(file, elementRanges(file.chunks()));
  return undefined;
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

/** The id that a run has in every export of its tool, if its format has one. */
export async function idOfRun(run: ReadableFile): Promise<string | undefined> {
  const value = await valueOf(run);
  return readerOf(value)?.reader.idOf?.(value);
}
