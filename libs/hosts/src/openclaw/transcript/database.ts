// Reads a chat's transcripts from OpenClaw's SQLite database, whether or not OpenClaw is running. A chat has one
// current transcript at a time. OpenClaw calls each transcript a window.

import { existsSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import {
  checkOpenClawSchema,
  fieldsIn,
  jsonIn,
  textOfOpenClawRow,
  type Fields,
  type OpenClawRow,
} from '#formats';
import { connect, tablesOf, type Connection } from '#sqlite';
import type { Details } from '../details.js';
import { STORE_ID_FILE } from '../plugin/protocol.js';

const PAGE_ROWS = 32;
const LOCK_WAIT_MS = 10_000;

export interface Row {
  readonly seq: number;
  readonly time: number;
  readonly text: string;
  readonly record: Fields;
}

function isSameStore({ database, storeId }: Details): boolean {
  const file = join(dirname(database), STORE_ID_FILE);
  return existsSync(database) && existsSync(file) && readFileSync(file, 'utf8') === storeId;
}

export class Transcripts {
  private constructor(
    private readonly connection: Connection,
    /** The id of the chat's current transcript, which OpenClaw calls a window. */
    readonly current: string,
  ) {}

  /** Returns undefined if the database or the chat does not exist, or if the database has been replaced. */
  static async open(details: Details): Promise<Transcripts | undefined> {
    if (!isSameStore(details)) return undefined;
    const connection = await connect(details.database, { readOnly: true });
    const rows = <Found>(sql: string, ...values: (string | number)[]): Found[] =>
      connection.prepare(sql).all(...values) as Found[];
    let transcripts: Transcripts | undefined;
    try {
      connection.exec(`PRAGMA busy_timeout = ${LOCK_WAIT_MS}`);
      const tables = tablesOf(connection);
      if (!tables.has('session_nodes')) return undefined;
      checkOpenClawSchema({ original: details.database, tables, rows });
      const sql = 'SELECT current_session_id AS id FROM session_nodes WHERE session_key = ?';
      const [node] = rows<{ id: string }>(sql, details.sessionKey);
      return (transcripts = node && new Transcripts(connection, node.id));
    } finally {
      if (!transcripts) connection.close();
    }
  }

  /** Returns the ids of the chat's transcripts (OpenClaw's "windows"), from `window` to the current one, oldest first. */
  windowsFrom(window: string | undefined): string[] {
    if (window === undefined || window === this.current) return [this.current];
    const windows = this.values<string>(
      `SELECT later.session_id AS value FROM session_windows first
       JOIN session_windows later ON later.session_key = first.session_key AND later.rowid >= first.rowid
       WHERE first.session_id = ? ORDER BY later.rowid`,
      window,
    );
    return [...windows.filter((id) => id !== this.current), this.current];
  }

  seqOf(window: string, id: string): number | undefined {
    const sql =
      'SELECT seq AS value FROM transcript_event_identities WHERE session_id = ? AND event_id = ?';
    return this.values<number>(sql, window, id)[0];
  }

  /** Returns the number of the last row of this type before row `before`. */
  lastOfType(window: string, type: string, before: number): number | undefined {
    const sql = `SELECT seq AS value FROM transcript_event_identities
      WHERE session_id = ? AND event_type = ? AND seq < ? ORDER BY seq DESC LIMIT 1`;
    return this.values<number>(sql, window, type, before)[0];
  }

  lastBefore(window: string, time: number): number | undefined {
    const sql = `SELECT seq AS value FROM transcript_events
      WHERE session_id = ? AND created_at < ? ORDER BY seq DESC LIMIT 1`;
    return this.values<number>(sql, window, time)[0];
  }

  /** Reads the rows after row `seq`. Row 0 is the transcript's header. */
  rowsAfter(window: string, seq: number): Generator<Row, undefined> {
    return this.rows(window, seq, 'seq > ? ORDER BY seq');
  }

  rowsFromEnd(): Generator<Row, undefined> {
    return this.rows(this.current, Number.MAX_SAFE_INTEGER, 'seq < ? ORDER BY seq DESC');
  }

  close(): void {
    this.connection.close();
  }

  /** Reads in small pages, so that no open read blocks OpenClaw's writes. */
  private *rows(window: string, from: number, range: string): Generator<Row, undefined> {
    const page = this.connection.prepare(
      `SELECT * FROM transcript_events WHERE session_id = ? AND ${range} LIMIT ${PAGE_ROWS}`,
    );
    for (let seq = from, count = PAGE_ROWS; count === PAGE_ROWS;) {
      const rows = page.all(window, seq) as (OpenClawRow & { created_at: number })[];
      count = rows.length;
      for (const row of rows) {
        const text = textOfOpenClawRow(row, window);
        seq = row.seq;
        yield { seq, time: row.created_at, text, record: fieldsIn(jsonIn(text)) };
      }
    }
  }

  private values<Value>(sql: string, ...parameters: (string | number)[]): Value[] {
    const rows = this.connection.prepare(sql).all(...parameters) as { value: Value }[];
    return rows.map(({ value }) => value);
  }
}

/** Opens the chat's transcripts for the duration of `read`. Returns undefined if the chat has none. */
export async function withTranscripts<Value>(
  details: Details,
  read: (transcripts: Transcripts) => Value | Promise<Value>,
): Promise<Value | undefined> {
  const transcripts = await Transcripts.open(details);
  try {
    return transcripts && (await read(transcripts));
  } finally {
    transcripts?.close();
  }
}
