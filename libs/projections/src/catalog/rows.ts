import type { Database } from '#sqlite';
import { failureOf, openDatabase } from '../following/projection-file.js';

const SCHEMA =
  'CREATE TABLE IF NOT EXISTS rows (key BLOB PRIMARY KEY, value TEXT NOT NULL) WITHOUT ROWID';

/** A row of the catalog. Neither the key nor the value may contain NUL or a lone surrogate. */
export interface Row {
  readonly key: string;
  readonly value: string;
}

export interface Range {
  readonly prefix: string;
  /** Selects only the keys that sort after this one. */
  readonly after?: string;
  readonly limit: number;
}

export interface Changes {
  /** The commit is refused unless the row `key` has this value. An undefined value means that it must be absent. */
  readonly guard?: { readonly key: string; readonly value: string | undefined };
  /** Every row whose key begins with one of these prefixes is removed before the new rows are written. */
  readonly cleared?: readonly string[];
  /** The new values by key. An undefined value removes the row. */
  readonly rows: ReadonlyMap<string, string | undefined>;
}

export type Read = (ranges: readonly Range[]) => Promise<Row[][]>;

/** The catalog as a query sees it. It reflects every command that was acknowledged before the query began. */
export interface CatalogView {
  readonly read: Read;
  readonly rows: Rows;
  /** A random id that changes each time the catalog is rebuilt from the start of the log. */
  readonly build: string;
}

/** Returns a range's inclusive start and exclusive end. The end uses 0xff, which never occurs in UTF-8. */
function boundsOf(prefix: string, after?: string): [from: Buffer, below: Buffer] {
  const start = Buffer.from(prefix);
  const next = after === undefined ? start : Buffer.from(`${after}\x01`);
  return [next.compare(start) > 0 ? next : start, Buffer.concat([start, Buffer.from([0xff])])];
}

/** A SQLite table of keys and values, ordered by the UTF-8 bytes of the keys. Each call is atomic. */
export class Rows {
  private constructor(
    private readonly database: Database,
    private readonly file: string,
  ) {}

  static async open(file: string): Promise<Rows> {
    try {
      return new Rows(await openDatabase(file, SCHEMA), file);
    } catch (error) {
      throw failureOf('catalog', file, error);
    }
  }

  read(ranges: readonly Range[]): Promise<Row[][]> {
    const sql = `
      SELECT CAST(key AS TEXT) AS key, value FROM rows
      WHERE rows.key >= ? AND rows.key < ? ORDER BY rows.key LIMIT ?`;
    return this.transaction('read', () =>
      ranges.map(({ prefix, after, limit }) =>
        this.database.sql<Row>(sql).all(...boundsOf(prefix, after), limit),
      ),
    );
  }

  /** Applies the changes, or returns false if the guard does not match. */
  commit({ guard, cleared = [], rows }: Changes): Promise<boolean> {
    return this.transaction('write', () => {
      const select = this.database.sql<Row>('SELECT value FROM rows WHERE key = CAST(? AS BLOB)');
      if (guard && select.get(guard.key)?.value !== guard.value) return false;
      for (const prefix of cleared) {
        // SQLite empties a whole table much faster if the statement has no condition.
        if (prefix === '') this.database.exec('DELETE FROM rows');
        else
          this.database.sql('DELETE FROM rows WHERE key >= ? AND key < ?').run(...boundsOf(prefix));
      }
      const put = this.database.sql('INSERT OR REPLACE INTO rows VALUES (CAST(? AS BLOB), ?)');
      const remove = this.database.sql('DELETE FROM rows WHERE key = CAST(? AS BLOB)');
      for (const [key, value] of rows) {
        if (value === undefined) remove.run(key);
        else put.run(key, value);
      }
      return true;
    });
  }

  async remove(keys: readonly string[]): Promise<void> {
    await this.commit({ rows: new Map(keys.map((key) => [key, undefined])) });
  }

  /** Erases the copies of removed rows that are left in the database's files. */
  scrub(): Promise<void> {
    return this.database.scrub().catch((error: unknown) => {
      throw failureOf('catalog', this.file, error);
    });
  }

  close(): void {
    this.database.close();
  }

  private async transaction<Result>(kind: 'read' | 'write', work: () => Result): Promise<Result> {
    try {
      return await this.database.transaction(work, kind);
    } catch (error) {
      throw failureOf('catalog', this.file, error);
    }
  }
}
