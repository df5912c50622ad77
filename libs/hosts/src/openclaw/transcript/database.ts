// Reads a chat's transcripts from OpenClaw's SQLite store, whether or not OpenClaw is running.
// A chat has one transcript at a time, which OpenClaw calls a window.

import { existsSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import {
  checkOpenClawSchema,
  isFields,
  jsonIn,
  textOfOpenClawRow,
  type Fields,
  type OpenClawRow,
} from '#formats';
import { connect, type Connection } from '#sqlite';
import { STORE_ID_FILE, type Details } from '../plugin/protocol.js';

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
    /** The window that the chat is in now. */
    readonly current: string,
  ) {}

  /** Undefined if the store, or the chat, does not exist. */
  static async open(details: Details): Promise<Transcripts | undefined> {
    if (!isSameStore(details)) return undefined;
    const connection = await connect(details.database, { readOnly: true });
    const rows = <Found>(sql: string, ...values: (string | number)[]): Found[] =>
      connection.prepare(sql).all(...values) as Found[];
    let transcripts: Transcripts | undefined;
    try {
      connection.exec(`PRAGMA busy_timeout = ${LOCK_WAIT_MS}`);
      const tables = rows<{ name: string }>("SELECT name FROM sqlite_schema WHERE type = 'table'");
      const names = new Set(tables.map(({ name }) => name));
      if (!names.has('session_nodes')) return undefined;
      checkOpenClawSchema({ original: details.database, tables: names, rows });
      const sql = 'SELECT current_session_id AS id FROM session_nodes WHERE session_key = ?';
      const [node] = rows<{ id: string }>(sql, details.sessionKey);
      return (transcripts = node && new Transcripts(connection, node.id));
    } finally {
      if (!transcripts) connection.close();
    }
  }

  /** The chat's windows from this one on, in order. */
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

  /** The last entry of this type before a row. */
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

  /** Row 0 is the header. */
  rowsAfter(window: string, seq: number): Generator<Row, undefined> {
    return this.rows(window, seq, 'seq > ? ORDER BY seq');
  }

  rowsFromEnd(): Generator<Row, undefined> {
    return this.rows(this.current, Number.MAX_SAFE_INTEGER, 'seq < ? ORDER BY seq DESC');
  }

  close(): void {
    this.connection.close();
  }

  /** Reads in pages, so that no read stays open while OpenClaw wants to write. */
  private *rows(window: string, from: number, range: string): Generator<Row, undefined> {
    const page = this.connection.prepare(
      `SELECT * FROM transcript_events WHERE session_id = ? AND ${range} LIMIT ${PAGE_ROWS}`,
    );
    for (let seq = from, count = PAGE_ROWS; count === PAGE_ROWS;) {
      const rows = page.all(window, seq) as (OpenClawRow & { created_at: number })[];
      count = rows.length;
      for (const row of rows) {
        const text = textOfOpenClawRow(row, window);
        const value = jsonIn(text);
        seq = row.seq;
        yield { seq, time: row.created_at, text, record: isFields(value) ? value : {} };
      }
    }
  }

  private values<Value>(sql: string, ...parameters: (string | number)[]): Value[] {
    const rows = this.connection.prepare(sql).all(...parameters) as { value: Value }[];
    return rows.map(({ value }) => value);
  }
}

/** Undefined if the chat has no transcript. */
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
