import { setTimeout as sleep } from 'node:timers/promises';
import { WAL_SIZE_LIMIT } from './changed-pages.js';
import { connect, type Connection, type Statement } from './driver.js';
import { MAX_RECOGNIZABLE_PAGES, type PageFile } from './page-file.js';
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
      if (kind === 'write') this.file?.afterCommit(this.countCommitted);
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
      const isPlain =
        this.pragma('auto_vacuum') === 0 && this.pragma('page_count') < MAX_RECOGNIZABLE_PAGES;
      return isPlain ? file?.openPages(this.pragma('page_size')) : undefined;
    });
    if (file && pages) return file.oneAtATime(() => this.scrubPages(pages));
    await this.whenUnlocked(() => this.exec('VACUUM'));
    await this.whenUnlocked(() => this.emptyLog());
  }

  /** Zeroes the stale bytes in the gaps (see page-file.ts) of the pages that have changed, or else of all pages. */
  private async scrubPages(pages: PageFile): Promise<void> {
    const { changed } = pages;
    changed.follow(this.countCommitted);
    // Page 1 holds no rows, and each scrub ends by writing it.
    if (changed.known?.size === 1 && changed.known.has(1)) return;
    try {
      const suspects = await this.whenUnlocked(() => {
        // The pages are searched in the database's file, so their latest versions have to be moved there first.
        const known = this.withEmptyLog(pages, () => undefined);
        changed.startNewSet();
        return known;
      });
      let hasLostTrack = false;
      for await (const batch of batchesOf(pages.stalePages(suspects))) {
        const known = await this.whenUnlocked(() =>
          this.withEmptyLog(pages, () => pages.zeroGaps(batch)),
        );
        if (!known) hasLostTrack = true;
      }
      if (hasLostTrack) changed.markUnknown();
    } catch (error) {
      changed.markUnknown();
      throw error;
    }
  }

  /**
   * Empties the write-ahead log into the database's file, and runs `editFile` while nothing else can write to either.
   * Returns the pages that had changed, or undefined if some may have been missed.
   */
  private withEmptyLog(pages: PageFile, editFile: () => void): ReadonlySet<number> | undefined {
    const { changed } = pages;
    const commitsOfOthers = this.pragma('data_version');
    changed.follow(this.countCommitted);
    const { known } = changed;
    this.emptyLog();
    this.transactionNow('write', () => {
      // While the log is empty and locked, neither a writer nor a checkpoint can touch the file.
      if (!pages.isLogEmpty()) throw logInUse();
      editFile();
      this.dropCachedPages();
    });
    changed.followFromTop();
    return this.pragma('data_version') === commitsOfOthers ? known : undefined;
  }

  /** Makes all connections read the file again, since a page that is written from a cache would bring its stale bytes back. */
  private dropCachedPages(): void {
    this.exec('PRAGMA shrink_memory');
    // Other connections drop their caches after any commit that writes a page. This write changes no value.
    this.exec(`PRAGMA user_version = ${this.schemaVersion()}`);
  }

  /** `NOOP` only reports on the write-ahead log, and waits for no lock. */
  private readonly countCommitted = (): number =>
    this.sql<{ log: number }>('PRAGMA wal_checkpoint(NOOP)').get()?.log ?? 0;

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
