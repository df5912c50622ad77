// An uploaded file as a transcript, whether it is one JSON document or JSON Lines.

import { LIMITS, Problem } from '#domain';
import { CODECS, isLog, OPAQUE } from './codecs.js';
import { detectFormat, isApiMessage, logOf } from './detection.js';
import { linesIn, recordsIn, recordsOn, type Damage, type LineRecord } from './json-lines.js';
import { checkLinesFitInHeap, measure, type ReadableFile } from './line-measures.js';
import { seemsToBe } from './lookalikes.js';
import { notATranscript, readTranscriptFile, type ReadOptions } from './transcript-file.js';

export interface TranscriptRecord extends Omit<LineRecord, 'value' | 'line'> {
  readonly value: unknown;
  /** Its line or, in a document, its index. */
  readonly line: number;
}

export interface Transcript {
  readonly format: string;
  /** Where a document holds its messages. Undefined for JSON Lines. */
  readonly field: string | undefined;
  /** The rest of a request body, as a state. */
  readonly state: string | undefined;
  /** Fields beside the messages that are not stored. */
  readonly ignored: readonly string[];
  records(
    onDamage?: (line: number, damage: Damage) => void,
  ): AsyncIterable<TranscriptRecord> | Iterable<TranscriptRecord>;
}

const MiB = 2 ** 20;
const LINES_SNIFFED = 1000;
/** An array, or an object that goes on on the next line. */
const OPENS_DOCUMENT = /^\s*(\[\s*[{\]]|\{[ \t\r]*\n)/;

export async function openTranscript(
  file: ReadableFile,
  options: ReadOptions,
): Promise<Transcript> {
  const { lines, tooLong, lastHeavy } = await measure(file);
  await checkLinesFitInHeap(file, lastHeavy);
  const opening = await openingOfLines(file, tooLong, options);
  if (!opening) return openDocument(file, options);

  if (options.run !== undefined)
    throw new Problem('invalid_request', 'The file holds one run. Leave out "run".');
  if (tooLong !== undefined) {
    const detail = `Line ${tooLong} is over ${LIMITS.messageBytes / MiB} MiB. Remove or shorten it in a copy of the file.`;
    throw new Problem('too_large', detail, { line: tooLong });
  }
  if (lines > LIMITS.linesPerImport) {
    const detail = `The file has more than ${LIMITS.linesPerImport} lines. Import its end, from the last compaction on.`;
    throw new Problem('too_large', detail);
  }
  const format = await formatOfLines(file, opening, options);
  const { log } = CODECS.get(format) ?? {};
  const isRecord = log ? log.owns.bind(log) : isApiMessage;
  return {
    format,
    field: undefined,
    state: undefined,
    ignored: [],
    records: (onDamage) => recordsIn(file.chunks(), isRecord, onDamage),
  };
}

/** None if the file begins as one document does. */
async function firstRecords(file: ReadableFile, tooLong = Infinity): Promise<unknown[]> {
  for await (const chunk of file.chunks()) {
    if (tooLong === 1 || OPENS_DOCUMENT.test(chunk.toString('utf8', 0, 4096))) return [];
    break;
  }
  const records: unknown[] = [];
  let [lines, bytes] = [0, 0];
  for await (const line of linesIn(file.chunks())) {
    for (const record of recordsOn(line, (value) => logOf(value) !== undefined))
      records.push(record);
    bytes += line.length;
    if (++lines === Math.min(LINES_SNIFFED, tooLong - 1) || bytes > 8 * MiB) break;
  }
  return records;
}

interface Opening {
  readonly found: string;
  readonly isCertain: boolean;
}

/** Undefined if the file is not JSON Lines. It keeps no record, since one may take half the heap. */
async function openingOfLines(
  file: ReadableFile,
  tooLong: number | undefined,
  { format, preferredFormat }: ReadOptions,
): Promise<Opening | undefined> {
  const records = await firstRecords(file, tooLong);
  const known = records.filter((record) => logOf(record) !== undefined || isApiMessage(record));
  if (known.length === 0 && records.length <= 1) return undefined;
  if (known.length === 0 && format !== OPAQUE) throw notATranscript();
  const found = detectFormat(known, [format, preferredFormat]);
  return { found, isCertain: isLog(found) || known.some(seemsToBe) };
}

async function formatOfLines(
  file: ReadableFile,
  { found, isCertain }: Opening,
  { format: given, preferredFormat }: ReadOptions,
): Promise<string> {
  if (given === undefined) {
    if (isCertain) return found;
    // Plain text fits every API, so it takes the first tool call or image to tell them apart.
    for await (const { value } of recordsIn(file.chunks(), isApiMessage))
      if (isApiMessage(value) && seemsToBe(value)) return detectFormat([value], [preferredFormat]);
    return found;
  }
  if (given === found || given === OPAQUE) return given;
  throw new Problem(
    'invalid_request',
    `The file is not ${given}. It seems to be ${found}: set the format to that, or leave it out.`,
    { format: given, seemsToBe: found },
  );
}

async function openDocument(file: ReadableFile, options: ReadOptions): Promise<Transcript> {
  if (file.size > LIMITS.requestBytes) {
    throw new Problem(
      'too_large',
      `The file is over ${LIMITS.requestBytes / MiB} MiB, and is not a transcript in JSON Lines of up to ${LIMITS.messageBytes / MiB} MiB each. Save it with one message on each line.`,
    );
  }
  const chunks: Buffer[] = [];
  for await (const chunk of file.chunks()) chunks.push(chunk);
  const bytes = Buffer.concat(chunks);
  if (bytes[0] === 0x1f && bytes[1] === 0x8b)
    throw new Problem('invalid_request', 'The file is compressed with gzip. Unpack it first.');
  const { messages, ...document } = readTranscriptFile(bytes, options);
  return {
    ...document,
    *records() {
      for (const [line, text] of messages.entries()) yield { line, text, value: JSON.parse(text) };
    },
  };
}
