// Checks that the schema version of OpenClaw's SQLite store is one that can be read.

import { Problem } from '#domain';
import { columnsOf, type DatabaseCopy } from '../core/database.js';
import { COLD_ARCHIVES, EVENTS } from './store-payloads.js';

export const ARCHIVES = 'session_transcript_archives';

/** The oldest readable version. Earlier versions keep their sessions in different tables. */
const OLDEST = 14;
const NEWEST = 23;

const EVENT_COLUMNS = [
  'session_id',
  'seq',
  'event_json',
  'created_at',
  'event_zstd',
  'event_utf8_bytes',
  'navigation_json',
];
const NEEDED_TABLES = ['session_nodes', 'session_windows', ARCHIVES, COLD_ARCHIVES];
/** Tables that have "transcript" in their names, but only index the entries. */
const INDEXES =
  /^(transcript_(event_identities|rewrite_watermarks)|session_transcript_(index_state|active_events|fts\w*))$/;

/** Describes how a newer schema changes the transcript tables. Undefined if it does not, as is usual. */
function changeToTranscripts(database: DatabaseCopy): string | undefined {
  const missing = NEEDED_TABLES.find((table) => !database.tables.has(table));
  if (missing) return `has no table ${missing}`;
  const added = [...database.tables].find(
    (table) =>
      table.includes('transcript') &&
      ![EVENTS, ...NEEDED_TABLES].includes(table) &&
      !INDEXES.test(table),
  );
  if (added) return `has the new table ${added}`;
  const isSame = columnsOf(database, EVENTS).sort().join() === EVENT_COLUMNS.toSorted().join();
  return isSame ? undefined : `has other columns in ${EVENTS}`;
}

export function checkSchema(database: DatabaseCopy): void {
  const [row] = database.rows<{ user_version: number }>('PRAGMA user_version');
  const version = row?.user_version ?? 0;
  const what = `The file is OpenClaw's store in version ${version}`;
  if (version < OLDEST) {
    throw new Problem(
      'invalid_request',
      `${what}, and Anabranch reads it from version ${OLDEST} on. Update OpenClaw, and run "openclaw doctor --fix".`,
    );
  }
  const change = version > NEWEST ? changeToTranscripts(database) : undefined;
  if (change) {
    throw new Problem(
      'invalid_request',
      `${what}, which ${change}. Anabranch knows it up to version ${NEWEST}. Update Anabranch, or import what "openclaw sessions export-trajectory" writes.`,
    );
  }
}
