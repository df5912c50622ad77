import { setTimeout as sleep } from 'node:timers/promises';
import { connect, type Connection, type Statement } from './driver.js';

const SQLITE_BUSY = 5;
const SQLITE_IOERR = 10;
const SQLITE_CORRUPT = 11;
const SQLITE_FULL = 13;
const SQLITE_NOTADB = 26;

/** Returns an error's primary SQLite result code, which is the low byte of the extended code. */
const codeOf = (error: unknown): number => ((error as { errcode?: number }).errcode ?? 0) % 256;

const isBusy = (error: unknown): boolean => codeOf(error) === SQLITE_BUSY;

export const isDamaged = (error: unknown): boolean =>
  [SQLITE_CORRUPT, SQLITE_NOTADB].includes(codeOf(error));

const OUTSIDE_CAUSES = new Map([
  [SQLITE_BUSY, 'another process keeps it locked'],
  [SQLITE_FULL, 'the disk is full'],
  // SQLite also reports an I/O error for an exceeded quota, and when the disk has no room for its shared-memory file.
  [SQLITE_IOERR, 'the disk is full or failing (I/O error)'],
]);

/** Describes an error whose cause is outside the database file, such as a full disk. Otherwise undefined. */
export const outsideCauseOf = (error: unknown): string | undefined =>
  OUTSIDE_CAUSES.get(codeOf(error));

export interface DatabaseOptions {
  /** `FULL` syncs every commit to disk. With `NORMAL`, a power cut can lose the last ones. */
  readonly synchronous: 'FULL' | 'NORMAL';
  readonly lockWaitMs?: number;
  /** The size of a new file's pages, in bytes. */
  readonly pageSize?: number;
}

/** A WAL database that several processes share. Waiting for a lock never blocks the event loop. */
export class Database {
  private readonly statements = new Map<string, Statement>();

  private constructor(
    private readonly connection: Connection,
    private readonly lockWaitMs: number,
  ) {}

  static async open(file: string, options: DatabaseOptions): Promise<Database> {
    const database = new Database(await connect(file), options.lockWaitMs ?? 10_000);
    try {
      await database.whenUnlocked(() =>
        database.exec(`
          PRAGMA busy_timeout = 0;
          PRAGMA page_size = ${options.pageSize ?? 16384};
          PRAGMA journal_mode = WAL;
          PRAGMA synchronous = ${options.synchronous};
          PRAGMA fullfsync = ON;
          PRAGMA secure_delete = ON;
          PRAGMA journal_size_limit = 33554432;
        `),
      );
    } catch (error) {
      database.close();
      throw error;
    }
    return database;
  }

  exec(sql: string): void {
    this.connection.exec(sql);
  }

  /** Prepares a statement, and caches it by its text. */
  sql<Row = never>(text: string): Statement<Row> {
    let statement = this.statements.get(text);
    if (!statement) this.statements.set(text, (statement = this.connection.prepare(text)));
    return statement as Statement<Row>;
  }

  /** Returns the schema version that the application has set as `user_version`. A new file has 0. */
  schemaVersion(): number {
    return this.sql<{ user_version: number }>('PRAGMA user_version').get()?.user_version ?? 0;
  }

  async whenUnlocked<Result>(work: () => Result): Promise<Result> {
    const deadline = Date.now() + this.lockWaitMs;
    for (let tries = 1; ; tries++) {
      try {
        return work();
      } catch (error) {
        if (!isBusy(error) || Date.now() >= deadline) throw error;
      }
      await sleep(Math.random() * Math.min(tries, 10));
    }
  }

  /** Runs `work` in a transaction, which is rolled back if it throws. A `write` takes the write lock at once. */
  transaction<Result>(work: () => Result, kind: 'read' | 'write' = 'write'): Promise<Result> {
    return this.whenUnlocked(() => {
      this.sql(kind === 'write' ? 'BEGIN IMMEDIATE' : 'BEGIN').run();
      try {
        const result = work();
        this.sql('COMMIT').run();
        return result;
      } finally {
        if (this.connection.isTransaction) this.exec('ROLLBACK');
      }
    });
  }

  /**
   * Removes from the database's files all bytes that have been deleted or overwritten. Throws if another connection
   * keeps the database busy for too long, and must then be called again.
   */
  async scrub(): Promise<void> {
    await this.whenUnlocked(() => this.exec('VACUUM'));
    await this.whenUnlocked(() => {
      if (this.sql<{ busy: number }>('PRAGMA wal_checkpoint(TRUNCATE)').get()?.busy === 0) return;
      throw Object.assign(new Error('The write-ahead log is in use.'), { errcode: SQLITE_BUSY });
    });
  }

  close(): void {
    this.connection.close();
  }
}
