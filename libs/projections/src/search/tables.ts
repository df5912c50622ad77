// Reads and writes the index's rows. Every function runs within a transaction.

import type { BodyLocation, BodyRef, Role } from '#domain';
import type { Database } from '#sqlite';
import type { Change, Text, TextKind } from './changes.js';
import { shardOf, tableOf, TEXTS_PER_SHARD } from './index-file.js';
import { filterTerms } from './terms.js';

export interface TextRow {
  readonly id: number;
  readonly session: number;
  readonly revision: number;
  readonly offset: number;
  readonly bytes: number;
  readonly checksum: number;
  readonly replacement: string | null;
  readonly format: string | null;
  /** Null for a message, to save space. */
  readonly kind: TextKind | null;
  readonly role: Role | null;
  readonly failed: number;
  readonly time: number;
  readonly branch: string;
  readonly entry: number | null;
  readonly edits: number | null;
  readonly name: string | null;
}

export const textIn = (row: TextRow): Text => ({
  body: { revision: row.revision, offset: row.offset, bytes: row.bytes, check: row.checksum },
  replacement: row.replacement === null ? undefined : (JSON.parse(row.replacement) as BodyRef),
  format: row.format,
  kind: row.kind ?? 'message',
  role: row.role,
  failed: row.failed === 1,
  time: row.time,
  branch: row.branch,
  entry: row.entry,
  edits: row.edits ?? undefined,
  name: row.name ?? undefined,
});

/** A stream's session, and the last change of its events that the index has. `key` is null while there is no session. */
export interface StreamRow {
  readonly session: number | null;
  readonly key: string | null;
  readonly revision: number;
  readonly item: number;
}

export const streamRow = (database: Database, name: string): StreamRow =>
  database
    .sql<StreamRow>(
      'SELECT session, key, revision, item FROM streams LEFT JOIN sessions ON id = session WHERE name = ?',
    )
    .get(name) ?? { session: null, key: null, revision: -1, item: 0 };

export const textAt = (
  database: Database,
  key: string,
  { revision, offset }: BodyLocation,
): TextRow | undefined =>
  database
    .sql<TextRow>(
      `SELECT texts.* FROM sessions JOIN texts ON session = sessions.id
       WHERE key = ? AND revision = ? AND offset = ? AND passage = 0`,
    )
    .get(key, revision, offset);

/** Finds the message that made a tool call which has no result yet. */
export function textOfCall(database: Database, key: string, call: string): TextRow | undefined {
  const place = database
    .sql<BodyLocation>(
      'SELECT revision, offset FROM sessions JOIN calls ON session = id WHERE key = ? AND call = ?',
    )
    .get(key, call);
  return place && textAt(database, key, place);
}

/** Lists the entries that may hold a copy of a text. */
export const copiesOf = (database: Database, { session, entry, edits }: TextRow): number[] =>
  database
    .sql<{ copy: number }>('SELECT copy FROM copies WHERE session = ? AND original = ?')
    .all(session, edits ?? entry)
    .map(({ copy }) => copy);

/** Returns false if one of the expressions matches no passage of a long text. */
export function passagesMatch(
  database: Database,
  row: TextRow,
  expressions: readonly string[],
): boolean {
  const sql = `
    SELECT min(id) AS first, max(id) AS last FROM texts
    WHERE session = ? AND revision = ? AND offset = ? GROUP BY id / ${TEXTS_PER_SHARD}`;
  const ranges = database
    .sql<{ first: number; last: number }>(sql)
    .all(row.session, row.revision, row.offset);
  const between = 'rowid BETWEEN CAST(? AS INTEGER) AND CAST(? AS INTEGER)';
  return expressions.every((match) =>
    ranges.some(({ first, last }) =>
      database
        .sql<object>(`SELECT 1 FROM ${tableOf(shardOf(first))} (?) WHERE ${between}`)
        .get(match, first, last),
    ),
  );
}

export function removeTexts(database: Database, rows: readonly { id: number }[]): void {
  for (const { id } of rows) {
    database.sql(`DELETE FROM ${tableOf(shardOf(id))} WHERE rowid = ?`).run(id);
    database.sql('DELETE FROM texts WHERE id = ?').run(id);
  }
}

/** One passage of a text, with its terms. */
export interface Passage extends Omit<Extract<Change, { type: 'add' }>, 'type'> {
  readonly type: 'passage';
  readonly passage: number;
  readonly isLast: boolean;
  readonly terms: string;
}

export type Write = Passage | Exclude<Change, { type: 'add' | 'replace' }>;

/** Applies the writes of one transaction. */
export class TableWriter {
  private readonly streams = new Map<string, StreamRow>();
  private readonly shards = new Map<number, { earliest: number; latest: number }>();
  private removals = 0;

  constructor(private readonly database: Database) {}

  /** `done` is the change that this write completes. */
  apply(stream: string, write: Write, done?: Pick<StreamRow, 'revision' | 'item'>): void {
    let row = this.streams.get(stream) ?? streamRow(this.database, stream);
    if (write.type === 'create' || write.type === 'delete') {
      const key = write.type === 'create' ? write.key : null;
      row = { ...row, key, session: this.replaceSession(row.session, key) };
    } else if (row.session !== null && row.key !== null) {
      this.change(row.session, row.key, write);
    }
    this.streams.set(stream, { ...row, ...done });
  }

  finish(cursor: string | undefined): void {
    for (const [name, { session, revision, item }] of this.streams)
      this.run('INSERT OR REPLACE INTO streams VALUES (?, ?, ?, ?)', name, session, revision, item);
    for (const [id, { earliest, latest }] of this.shards) {
      const sql =
        'UPDATE shards SET earliest = min(earliest, ?), latest = max(latest, ?) WHERE id = ?';
      this.run(sql, earliest, latest, id);
    }
    const sql = 'UPDATE progress SET cursor = ?, commits = commits + 1, removals = removals + ?';
    this.run(sql, cursor ?? null, this.removals);
  }

  /** A deleted session only loses its key here, which hides its texts. A purge removes them a few at a time. */
  private replaceSession(old: number | null, key: string | null): number | null {
    if (old !== null) {
      this.run("UPDATE sessions SET key = NULL, dataRules = '[]' WHERE id = ?", old);
      this.removals++;
    }
    return key === null ? null : this.run("INSERT INTO sessions VALUES (NULL, ?, '[]')", key);
  }

  private change(session: number, key: string, write: Write): void {
    const named = 'session = ? AND name = ?';
    switch (write.type) {
      case 'passage':
        this.putPassage(session, key, write);
        return;
      case 'restrict':
        for (const rule of write.dataRules) {
          const sql =
            "UPDATE sessions SET dataRules = json_insert(dataRules, '$[#]', ?) WHERE id = ?";
          this.run(sql, rule, session);
        }
        return;
      case 'show': {
        const sql = `UPDATE texts SET entry = ?, time = ?, name = NULL WHERE ${named} RETURNING id`;
        const { entry, time, name } = write;
        for (const { id } of this.database.sql<TextRow>(sql).all(entry, time, session, name))
          this.useShard(shardOf(id), time);
        return;
      }
      case 'hide': {
        const sql = `UPDATE texts SET name = NULL, entry = iif(entry > ?, NULL, entry) WHERE ${named}`;
        this.run(sql, write.after ?? -1, session, write.name);
        return;
      }
      case 'copy':
        this.run('INSERT INTO copies VALUES (?, ?, ?)', session, write.original, write.copy);
        return;
      case 'move': {
        const original = 'SELECT original FROM copies WHERE session = ? AND copy = ?';
        const sql = `INSERT INTO copies VALUES (?, coalesce((${original}), ?), ?)`;
        this.run(sql, session, session, write.from, write.from, write.copy);
        return;
      }
      default:
    }
  }

  private putPassage(session: number, key: string, write: Passage): void {
    const { text, passage, isLast, terms, calls = [], results = [] } = write;
    const { revision, offset, bytes, check } = text.body;
    let id: number | null = null;
    if (passage === 0) {
      // The body is there already if it is being replaced, or if a process stopped in the middle of its passages.
      const sql =
        'SELECT id FROM texts WHERE session = ? AND revision = ? AND offset = ? ORDER BY passage';
      const earlier = this.database.sql<TextRow>(sql).all(session, revision, offset);
      removeTexts(this.database, earlier);
      // A text keeps its id, and so its rank, if it has one passage. Paging needs the ids of several to follow each other.
      if (isLast) id = earlier[0]?.id ?? null;
      if (text.replacement) this.removals++;
      for (const call of results)
        this.run('DELETE FROM calls WHERE session = ? AND call = ?', session, call);
      for (const call of calls)
        this.run(
          'INSERT OR REPLACE INTO calls VALUES (?, ?, ?, ?)',
          session,
          call,
          revision,
          offset,
        );
    }
    id = this.run(
      'INSERT INTO texts VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)',
      ...[id, session, revision, offset, passage, bytes, check],
      text.replacement ? JSON.stringify(text.replacement) : null,
      ...[text.format, text.kind === 'message' ? null : text.kind, text.role, Number(text.failed)],
      ...[text.time, text.branch, text.entry, text.edits ?? null, text.name ?? null],
    );
    this.useShard(shardOf(id), text.time);
    const all = `${terms} ${filterTerms(key, text.role, text.failed)}`;
    this.run(`INSERT INTO ${tableOf(shardOf(id))} (rowid, terms) VALUES (?, ?)`, id, all);
  }

  private useShard(shard: number, time: number): void {
    const known = this.shards.get(shard);
    const { earliest = time, latest = time } = known ?? {};
    this.shards.set(shard, { earliest: Math.min(earliest, time), latest: Math.max(latest, time) });
    if (known) return;
    const add = this.database.sql('INSERT OR IGNORE INTO shards VALUES (?, ?, ?)');
    if (add.run(shard, time, time).changes === 0) return;
    this.database.exec(`
      CREATE VIRTUAL TABLE IF NOT EXISTS ${tableOf(shard)}
      USING fts5 (terms, content = '', contentless_delete = 1, detail = none, tokenize = ascii)`);
  }

  private run(sql: string, ...values: (string | number | null)[]): number {
    return this.database.sql(sql).run(...values).lastInsertRowid;
  }
}
