import { setTimeout as sleep } from 'node:timers/promises';
import { WAL_SIZE_LIMIT } from './changed-pages.js';
import { connect, type Connection, type Statement } from './driver.js';
import { MAX_PAGES, type PageFile } from './page-file.js';
import { makePrivate, SharedFile } from './shared-file.js';

const PAGES_PER_LOCK = 256;

const SQLITE_BUSY = 5;
const SQLITE_IOERR = 10;
const SQLITE_CORRUPT = 11;
const SQLITE_FULL = 13;
const SQLITE_NOTADB = 26;

/** The errors of `all` and `iterate` in `@photostructure/sqlite` have only SQLite's message. */
const CODES_BY_MESSAGE = new Map([
  ['database is locked', SQLITE_BUSY],
  ['disk I/O error', SQLITE_IOERR],
  ['database disk image is malformed', SQLITE_CORRUPT],
  ['database or disk is full', SQLITE_FULL],
  ['file is not a database', SQLITE_NOTADB],
]);

/** Returns an error's primary SQLite result code, which is the low byte of the extended code. */
function codeOf(error: unknown): number {
  const { errcode, message = '' } = error as { errcode?: number; message?: string };
  return (errcode ?? CODES_BY_MESSAGE.get(message) ?? 0) % 256;
}

const isBusy = (error: unknown): boolean => codeOf(error) === SQLITE_BUSY;

const logInUse = (): Error =>
  Object.assign(new Error('The write-ahead log is in use.'), { errcode: SQLITE_BUSY });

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

/** The last batch may be empty. It is still needed, as writers may have copied stale bytes to the write-ahead log. */
async function* batchesOf(pages: AsyncIterable<number>): AsyncGenerator<number[]> {
  const batch: number[] = [];
  for await (const page of pages) if (batch.push(page) === PAGES_PER_LOCK) yield batch.splice(0);
  yield batch;
}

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
    private readonly file: SharedFile | undefined,
    private readonly lockWaitMs: number,
  ) {}

  static async open(file: string, options: DatabaseOptions): Promise<Database> {
    if (file !== '') makePrivate(file);
    const database = new Database(
      await connect(file),
      SharedFile.acquire(file),
      options.lockWaitMs ?? 10_000,
    );
    try {
      await database.whenUnlocked(() =>
        database.exec(`
          PRAGMA busy_timeout = 0;
          PRAGMA page_size = ${options.pageSize ?? 16384};
          PRAGMA journal_mode = WAL;
          PRAGMA synchronous = ${options.synchronous};
          PRAGMA fullfsync = ON;
          PRAGMA secure_delete = ON;
          PRAGMA journal_size_limit = ${WAL_SIZE_LIMIT};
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
    return this.pragma('user_version');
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
      const result = this.transactionNow(kind, work);
      if (kind === 'write') this.file?.afterCommit();
      return result;
    });
  }

  private transactionNow<Result>(kind: 'read' | 'write', work: () => Result): Result {
    this.sql(kind === 'write' ? 'BEGIN IMMEDIATE' : 'BEGIN').run();
    try {
      const result = work();
      this.sql('COMMIT').run();
      return result;
    } finally {
      if (this.connection.isTransaction) this.exec('ROLLBACK');
    }
  }

  /**
   * Removes from the database's files all bytes that have been deleted or overwritten. Throws if another connection
   * keeps the database busy for too long, and must then be called again. It reads the pages that have changed since
   * this process last scrubbed the file, or else all pages, and holds the write lock only for short steps.
   */
  async scrub(): Promise<void> {
    const { file } = this;
    const pages = await this.whenUnlocked(() => {
      // With `auto_vacuum`, a file has pages of another kind, which look like those of a b-tree.
      const isPlain = this.pragma('auto_vacuum') === 0 && this.pragma('page_count') < MAX_PAGES;
      return isPlain ? file?.openPages(this.pragma('page_size')) : undefined;
    });
    if (file && pages) return file.oneAtATime(() => this.zeroGaps(pages));
    await this.whenUnlocked(() => this.exec('VACUUM'));
    await this.whenUnlocked(() => this.emptyLog());
  }

  private async zeroGaps(pages: PageFile): Promise<void> {
    const { changed } = pages;
    changed.follow();
    // Page 1 holds no rows, and each scrub ends by writing it.
    if (changed.known?.size === 1 && changed.known.has(1)) return;
    try {
      const suspects = await this.whenUnlocked(() => {
        const known = this.zeroGapsNow(pages, []);
        changed.clear();
        return known;
      });
      let hasLostTrack = false;
      for await (const batch of batchesOf(pages.stalePages(suspects)))
        if (!(await this.whenUnlocked(() => this.zeroGapsNow(pages, batch)))) hasLostTrack = true;
      if (hasLostTrack) changed.forget();
    } catch (error) {
      changed.forget();
      throw error;
    }
  }

  /** Empties the write-ahead log, and zeroes the gaps of some pages. Returns the changed pages, if none was missed. */
  private zeroGapsNow(pages: PageFile, stale: readonly number[]): ReadonlySet<number> | undefined {
    const { changed } = pages;
    const commitsOfOthers = this.pragma('data_version');
    changed.follow();
    const { known } = changed;
    this.emptyLog();
    this.transactionNow('write', () => {
      // While the log is empty and locked, neither a writer nor a checkpoint can touch the file.
      if (!pages.isLogEmpty()) throw logInUse();
      pages.zeroGaps(stale);
      // A cached page would bring its stale bytes back. Other connections drop their caches at any commit, like this one.
      this.exec(`PRAGMA shrink_memory; PRAGMA user_version = ${this.schemaVersion()}`);
    });
    changed.restart();
    return this.pragma('data_version') === commitsOfOthers ? known : undefined;
  }

  private emptyLog(): void {
    if (this.pragma('wal_checkpoint(TRUNCATE)') !== 0) throw logInUse();
  }

  private pragma(name: string): number {
    return Object.values(this.sql<Record<string, number>>(`PRAGMA ${name}`).get() ?? {})[0] ?? 0;
  }

  close(): void {
    this.connection.close();
    this.file?.release();
  }
}
