// Opens an uploaded file as a transcript, whether it is one JSON document or JSON Lines.

import { LIMITS, Problem } from '#domain';
import type { Conversation } from '../core/document.js';
import type { Fields } from '../core/fields.js';
import { linesIn, recordsIn, recordsOn, type Damage, type LineRecord } from '../json/json-lines.js';
import {
  detectFormat,
  isApiMessage,
  isMessage,
  likelyCodecOf,
  logCodecOf,
} from '../read/detection.js';
import { whyUnreadable } from '../read/messages.js';
import { findCodec, isLog, OPAQUE, viewOf } from '../registry/codecs.js';
import { containerAdvice, containerOf } from './containers.js';
import {
  notATranscript,
  notOfFormat,
  readDocument,
  readerOf,
  type Document,
  type ReadOptions,
} from './document.js';
import { bytesOf, openingOf, type ReadableFile } from './files.js';
import { readJournal } from './journal.js';
import { checkLinesFitInHeap, measureLines } from './line-measures.js';
import { chooseRun, runsIn } from './runs.js';
import { refuseUnsupportedJson, refuseUnsupportedText } from './unsupported.js';

export interface TranscriptRecord extends Omit<LineRecord, 'value' | 'line'> {
  readonly value: unknown;
  /** The line number in JSON Lines, or the index in a document's list of messages. */
  readonly line: number;
  /** The message's id. Set only in a document that has alternatives. */
  readonly id?: string;
}

export interface Transcript extends Omit<Conversation, 'field' | 'messages'> {
  readonly format: string;
  /** The document's field that contains the messages. Undefined for JSON Lines. */
  readonly field?: string;
  records(
    onDamage?: (line: number, damage: Damage) => void,
  ): AsyncIterable<TranscriptRecord> | Iterable<TranscriptRecord>;
}

const MiB = 2 ** 20;
const LINES_SNIFFED = 1000;
/** Matches the start of a JSON document: an array, or an object that continues on the next line. */
const OPENS_DOCUMENT = /^\s*(\[\s*[{\]]|\{[ \t\r]*\n)/;

export async function openTranscript(
  file: ReadableFile,
  options: ReadOptions,
): Promise<Transcript> {
  const start = await openingOf(file);
  const container = containerOf(start);
  if (container) throw new Problem('invalid_request', containerAdvice(container));
  refuseUnsupportedText(start);
  const runs = options.format === OPAQUE ? undefined : await runsIn(file);
  const chosen = chooseRun(runs ?? [file], options.run);
  const transcript = runs ? await openDocument(chosen, options) : await openWhole(file, options);
  await refuseIfUnreadable(transcript);
  return transcript;
}

/**
 * Throws if a transcript has no readable message but has lines that are not the agent's metadata, because importing it would
 * silently lose the conversation. A transcript with only metadata is accepted.
 */
async function refuseIfUnreadable(transcript: Transcript): Promise<void> {
  const { format, field } = transcript;
  let unread: number | undefined;
  if (format === OPAQUE || (field !== undefined && !isLog(format))) return;
  for await (const { value, line } of transcript.records()) {
    if (viewOf(format, value)) return;
    if (whyUnreadable(format, value) !== undefined) unread ??= line;
  }
  if (unread === undefined) return;
  const place = field === undefined ? `line ${unread}` : `${field}[${unread}]`;
  throw new Problem(
    'invalid_request',
    `The file looks like ${format}, but none of its messages can be read as that, starting with ${place}. It may be another tool's, or from a version that Anabranch does not know. To store it unread, set the format to "${OPAQUE}".`,
    { format },
  );
}

async function openWhole(file: ReadableFile, options: ReadOptions): Promise<Transcript> {
  const { lines, tooLong, lastHuge } = await measureLines(file);
  await checkLinesFitInHeap(file, lastHuge);
  const guess = await guessFormatOfLines(file, tooLong, options);
  if (!guess) return openDocument(file, options);

  if (tooLong !== undefined) {
    const detail = `Line ${tooLong} is over ${LIMITS.messageBytes / MiB} MiB. Remove or shorten it in a copy of the file.`;
    throw new Problem('too_large', detail, { line: tooLong });
  }
  if (lines > LIMITS.linesPerImport) {
    const detail = `The file has more than ${LIMITS.linesPerImport} lines. Import its end, from the last compaction on.`;
    throw new Problem('too_large', detail);
  }
  const format = await formatOfLines(file, guess, options);
  const codec = findCodec(format);
  if (codec?.journal) return transcriptOf(await readJournal(file, codec, codec.journal()));
  const isRecord = (record: Fields): boolean => codec?.log?.owns(record) ?? isMessage(record);
  return {
    format,
    ignored: [],
    records: (onDamage) => recordsIn(file.chunks(), isRecord, onDamage),
  };
}

/** Parses the file's first lines. Returns [] if the file starts like a single JSON document. */
async function firstRecords(file: ReadableFile, tooLong = Infinity): Promise<unknown[]> {
  for await (const chunk of file.chunks()) {
    if (tooLong === 1 || OPENS_DOCUMENT.test(chunk.toString('utf8', 0, 4096))) return [];
    break;
  }
  const records: unknown[] = [];
  let [lines, bytes] = [0, 0];
  for await (const line of linesIn(file.chunks())) {
    for (const record of recordsOn(line, (value) => logCodecOf(value) !== undefined))
      records.push(record);
    bytes += line.length;
    if (++lines === Math.min(LINES_SNIFFED, tooLong - 1) || bytes > 8 * MiB) break;
  }
  return records;
}

interface FormatGuess {
  readonly found: string;
  readonly isCertain: boolean;
}

/** Guesses the format of a JSON Lines file from its first lines. Returns undefined if the file is a single JSON document. */
async function guessFormatOfLines(
  file: ReadableFile,
  tooLong: number | undefined,
  { format, preferredFormat }: ReadOptions,
): Promise<FormatGuess | undefined> {
  const records = await firstRecords(file, tooLong);
  const known = records.filter((record) => logCodecOf(record) !== undefined || isMessage(record));
  if (records.length <= 1 && (known.length === 0 || readerOf(records[0]))) return undefined;
  if (format === undefined) refuseUnsupportedJson(records);
  if (known.length === 0 && format !== OPAQUE) throw notATranscript();
  const found = detectFormat(known, [format, preferredFormat]);
  return { found, isCertain: isLog(found) || known.some(likelyCodecOf) };
}

async function formatOfLines(
  file: ReadableFile,
  { found, isCertain }: FormatGuess,
  { format: given, preferredFormat }: ReadOptions,
): Promise<string> {
  if (given === undefined) {
    if (isCertain) return found;
    // Plain text is valid in every API, so look for the first message, such as a tool call, that tells them apart.
    for await (const { value } of recordsIn(file.chunks(), isApiMessage))
      if (isApiMessage(value) && likelyCodecOf(value))
        return detectFormat([value], [preferredFormat]);
    return found;
  }
  if (given === found || given === OPAQUE || findCodec(found)?.dialectOf === given) return given;
  if (isLog(found) && findCodec(given)?.dialectOf === found) return given;
  throw notOfFormat(given, found);
}

async function openDocument(file: ReadableFile, options: ReadOptions): Promise<Transcript> {
  if (file.size > LIMITS.requestBytes) {
    throw new Problem(
      'too_large',
      `The file is over ${LIMITS.requestBytes / MiB} MiB, and is not a transcript in JSON Lines of up to ${LIMITS.messageBytes / MiB} MiB each. Save it with one message on each line.`,
    );
  }
  return transcriptOf(readDocument(await bytesOf(file), options));
}

function transcriptOf({ messages, ...document }: Document): Transcript {
  return {
    ...document,
    *records() {
      for (const [line, { text, id }] of messages.entries())
        yield { line, text, id, value: JSON.parse(text) };
    },
  };
}
