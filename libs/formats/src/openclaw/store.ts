// Reads the conversations in `openclaw-agent.sqlite`. A session key has one or more transcripts, which OpenClaw calls
// windows. A rewind or a branch switch copies the current window to a new one, and adds a `leaf` entry. The copy is
// given its original's header here, so that it is imported as the same file with more lines.

import { isoTime, Problem } from '#domain';
import { withMembers } from '#json';
import type { DatabaseCopy, DatabaseReader, StoredConversation } from '../core/database.js';
import { fieldsIn, type Fields } from '../core/fields.js';
import { jsonIn } from '../json/lenient.js';
import { groupBy } from '../shared/groups.js';
import { VERSION } from './entries.js';
import { contentOfArchive, EVENTS, linesOfWindow, type ArchiveRow } from './store-payloads.js';
import { ARCHIVES, checkSchema } from './store-schema.js';

interface SessionRow {
  readonly key: string;
  readonly current: string;
  readonly title: string | null;
}

interface Window {
  readonly key: string;
  readonly id: string;
  readonly createdAt: number;
}

/** A series of OpenClaw transcripts ("windows"), each copied from the previous one by a rewind or a branch switch. */
interface Lineage {
  first: Window;
  readonly last: Window;
}

const SESSIONS = `
  SELECT session_key AS key, current_session_id AS current, coalesce(label, display_name) AS title
  FROM session_nodes ORDER BY updated_at, session_key`;
const WINDOWS = `
  SELECT session_key AS key, session_id AS id, created_at AS createdAt
  FROM session_windows ORDER BY created_at DESC, rowid DESC`;

/** Parses a line, or returns {} if it is damaged. The line is still passed on, for the import to report. */
const fieldsOn = (line: string): Fields => fieldsIn(jsonIn(line));

/** Lists the entry ids of one transcript. Undefined if it is unreadable; importing that transcript reports the error. */
function entryIds(database: DatabaseCopy, { id }: Window): unknown[] | undefined {
  try {
    return Array.from(linesOfWindow(database, id), (line) => {
      const { type, id: entryId } = fieldsOn(line);
      return type === 'session' ? [] : [entryId];
    }).flat();
  } catch (error) {
    if (error instanceof Problem) return undefined;
    throw error;
  }
}

/** Groups each transcript with the earlier transcripts that it was copied from. Input and output are newest first. */
function lineagesOf(database: DatabaseCopy, windows: readonly Window[]): Lineage[] {
  const lineages: Lineage[] = [];
  let later: unknown[] | undefined;
  for (const window of windows) {
    const ids = windows.length > 1 ? entryIds(database, window) : undefined;
    const lineage = lineages.at(-1);
    if (lineage && later && ids?.every((id, at) => id === later?.[at])) {
      lineage.first = window;
    } else {
      lineages.push({ first: window, last: window });
      later = ids;
    }
  }
  return lineages;
}

function headerOf(database: DatabaseCopy, { id, createdAt }: Window): string {
  const [line] = linesOfWindow(database, id);
  if (line !== undefined && fieldsOn(line).type === 'session') return line;
  return JSON.stringify({ type: 'session', version: VERSION, id, timestamp: isoTime(createdAt) });
}

function* fileOf(database: DatabaseCopy, key: string, { first, last }: Lineage): Generator<string> {
  yield `${withMembers(headerOf(database, first), { sessionKey: JSON.stringify(key) })}\n`;
  let isFirst = true;
  for (const line of linesOfWindow(database, last.id)) {
    if (!isFirst || fieldsOn(line).type !== 'session') yield `${line}\n`;
    isFirst = false;
  }
}

function* sessionsIn(database: DatabaseCopy): Generator<StoredConversation> {
  const windowsOf = groupBy([...database.rows<Window>(WINDOWS)], ({ key }) => key);
  for (const { key, current, title } of database.rows<SessionRow>(SESSIONS)) {
    const windows = (windowsOf.get(key) ?? []).toSorted(
      (a, b) => Number(b.id === current) - Number(a.id === current),
    );
    for (const lineage of lineagesOf(database, windows).reverse()) {
      const isCurrent = lineage.last.id === current;
      yield {
        key: isCurrent ? key : `${key}:${lineage.first.id}`,
        title: (isCurrent && title) || undefined,
        file: () => fileOf(database, key, lineage),
      };
    }
  }
}

/**
 * Yields the archived transcripts of deleted sessions. OpenClaw also saves each archive as a file. The session key is derived
 * from that file's name, so that importing both the database and the file stores the transcript once.
 */
function* archivesIn(database: DatabaseCopy): Generator<StoredConversation> {
  if (!database.tables.has(ARCHIVES)) return;
  const names = `SELECT archive_name AS name FROM ${ARCHIVES} ORDER BY created_at`;
  const named = `SELECT * FROM ${ARCHIVES} WHERE archive_name = ?`;
  for (const { name } of database.rows<{ name: string }>(names)) {
    yield {
      key: name.replace(/\.zst$/, '').replace('.jsonl', ''),
      file: () =>
        Array.from(database.rows<ArchiveRow>(named, name), (row) =>
          contentOfArchive(database, row),
        ),
    };
  }
}

export const store: DatabaseReader = {
  owns: ({ tables }) => tables.has(EVENTS) && tables.has('schema_meta'),

  *conversations(database) {
    checkSchema(database);
    yield* archivesIn(database);
    yield* sessionsIn(database);
  },
};
