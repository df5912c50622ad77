// Reads a transcript's lines from OpenClaw's SQLite store, where they are either rows or archives.

import { createHash } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { decompress } from 'fzstd';
import { Problem } from '#domain';
import type { DatabaseCopy } from '../core/database.js';
import { fieldsIn, stringIn } from '../core/fields.js';
import { onOneLine } from '../core/lines.js';
import { jsonIn } from '../json/lenient.js';

export const EVENTS = 'transcript_events';
export const COLD_ARCHIVES = 'session_transcript_cold_archives';

/** A row of `transcript_events`. Stores before schema version 23 have only `event_json`. */
export interface EventRow {
  readonly seq: number;
  readonly event_json: string | null;
  readonly event_zstd?: Uint8Array | null;
  readonly event_utf8_bytes?: number | null;
}

export interface ArchiveRow {
  readonly archive_name: string;
  readonly archive_sha256: string;
  /** The archive's bytes, or null if they are in a separate file. */
  readonly archive_blob: Uint8Array | null;
  /** `identity` if the archive is not compressed. Absent for OpenClaw's "cold" (long-term) archives, which are compressed. */
  readonly encoding?: string;
}

const unreadable = (what: string, why: string): Problem =>
  new Problem('invalid_request', `OpenClaw's ${what} cannot be read: ${why}.`);

function unpacked(bytes: Uint8Array, what: string): Buffer {
  try {
    return Buffer.from(decompress(bytes));
  } catch (error) {
    throw unreadable(what, (error as Error).message);
  }
}

export function textOfEvent(row: EventRow, sessionId: string): string {
  if (row.event_json !== null) return row.event_json;
  const what = `entry ${row.seq} of the transcript ${sessionId}`;
  if (!row.event_zstd) throw unreadable(what, 'it holds neither text nor zstd');
  const bytes = unpacked(row.event_zstd, what);
  if (bytes.length !== row.event_utf8_bytes) throw unreadable(what, 'its size is wrong');
  return bytes.toString();
}

/** Reads the file of an archived transcript. For a database in `agents/ID/agent/`, it is in `agents/ID/sessions/cold/`. */
function coldFile(store: string, name: string): Uint8Array {
  const folder = dirname(store);
  const sessions = basename(folder) === 'agent' ? join(folder, '..', 'sessions') : folder;
  const file = join(sessions, 'cold', basename(name));
  try {
    return readFileSync(file);
  } catch {
    throw unreadable('archived transcript', `it should be in ${file}`);
  }
}

export function contentOfArchive(database: DatabaseCopy, row: ArchiveRow): Buffer {
  const what = `archive ${row.archive_name}`;
  const bytes = row.archive_blob ?? coldFile(database.original, row.archive_name);
  if (createHash('sha256').update(bytes).digest('hex') !== row.archive_sha256)
    throw unreadable(what, 'its checksum is wrong');
  return row.encoding === 'identity' ? Buffer.from(bytes) : unpacked(bytes, what);
}

/** Yields the transcript lines from one of OpenClaw's "cold" archives: a dump of several tables, with one row per line. */
function* coldLines(database: DatabaseCopy, archive: ArchiveRow): Generator<string> {
  const what = `archive ${archive.archive_name}`;
  for (const line of contentOfArchive(database, archive).toString().split('\n')) {
    if (line === '') continue;
    const record = jsonIn(line);
    if (record === undefined) throw unreadable(what, 'one of its lines is not JSON');
    const { kind, version, row } = fieldsIn(record);
    if (kind === 'header' && version !== 1) throw unreadable(what, 'its version is not known');
    if (kind !== 'event') continue;
    const event = stringIn(fieldsIn(row).event_json);
    if (event === undefined) throw unreadable(what, 'one of its entries has no text');
    yield onOneLine(event);
  }
}

/** Yields the lines of one transcript (a "window"), in order and without line endings. */
export function* linesOfWindow(database: DatabaseCopy, sessionId: string): Generator<string> {
  const rowsIn = <Row>(table: string, order = ''): Iterable<Row> =>
    database.rows<Row>(`SELECT * FROM ${table} WHERE session_id = ? ${order}`, sessionId);
  const [archive] = database.tables.has(COLD_ARCHIVES) ? rowsIn<ArchiveRow>(COLD_ARCHIVES) : [];
  if (archive) {
    yield* coldLines(database, archive);
  } else {
    for (const row of rowsIn<EventRow>(EVENTS, 'ORDER BY seq'))
      yield onOneLine(textOfEvent(row, sessionId));
  }
}
