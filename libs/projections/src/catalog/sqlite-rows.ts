import { rm } from 'node:fs/promises';
import { Problem } from '#domain';
import { Database, isDamaged, outsideCauseOf } from '#sqlite';
import { boundsOf, type Changes, type Range, type Row, type Rows } from './rows.js';

const SCHEMA =
  'CREATE TABLE IF NOT EXISTS rows (key BLOB PRIMARY KEY, value TEXT NOT NULL) WITHOUT ROWID';

/** With an empty file name, SQLite opens a private temporary database and deletes it on closing. */
export const TEMPORARY = '';

function failure(file: string, error: unknown): Problem {
  const cause = outsideCauseOf(error);
  let advice = `If this lasts, stop Anabranch and delete ${file}: it is rebuilt from the log.`;
  if (cause) advice = `It is in ${file}, and catches up once that is mended.`;
  if (file === TEMPORARY) advice = 'Check that the folder for temporary files has room.';
  const reason = cause ?? (error as Error).message;
  return new Problem('unavailable', `The catalog failed: ${reason}. ${advice}`);
}

async function openDatabase(file: string): Promise<Database> {
  const database = await Database.open(file, { synchronous: 'NORMAL' });
  await database.whenUnlocked(() => database.exec(SCHEMA));
  return database;
}

export class SqliteRows implements Rows {
  readonly name = 'embedded';

  private constructor(
    private readonly database: Database,
    private readonly file: string,
  ) {}

  static async open(file: string): Promise<SqliteRows> {
    try {
      const database = await openDatabase(file).catch(async (error: unknown) => {
        if (!isDamaged(error)) throw error;
        for (const suffix of ['', '-wal', '-shm']) await rm(file + suffix, { force: true });
        return openDatabase(file);
      });
      return new SqliteRows(database, file);
    } catch (error) {
      throw failure(file, error);
    }
  }

  read(ranges: readonly Range[]): Promise<Row[][]> {
    const sql = `
      SELECT CAST(key AS TEXT) AS key, value FROM rows
      WHERE rows.key >= ? AND rows.key < ? ORDER BY rows.key LIMIT ?`;
    return this.transaction('read', () =>
      ranges.map((range) => {
        const { from, below } = boundsOf(range);
        return this.database.sql<Row>(sql).all(from, below, range.limit);
      }),
    );
  }

  commit({ guard, clear, rows }: Changes): Promise<boolean> {
    return this.transaction('write', () => {
      const select = this.database.sql<Row>('SELECT value FROM rows WHERE key = CAST(? AS BLOB)');
      if (guard && select.get(guard.key)?.value !== guard.value) return false;
      if (clear) this.database.exec('DELETE FROM rows');
      const put = this.database.sql('INSERT OR REPLACE INTO rows VALUES (CAST(? AS BLOB), ?)');
      const remove = this.database.sql('DELETE FROM rows WHERE key = CAST(? AS BLOB)');
      for (const [key, value] of rows) {
        if (value === undefined) remove.run(key);
        else put.run(key, value);
      }
      return true;
    });
  }

  scrub(): void {
    this.database.emptyWriteAheadLog();
  }

  close(): void {
    this.database.close();
  }

  private async transaction<Result>(kind: 'read' | 'write', work: () => Result): Promise<Result> {
    try {
      return await this.database.transaction(work, kind);
    } catch (error) {
      throw failure(this.file, error);
    }
  }
}
