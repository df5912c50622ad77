import { chmodSync, closeSync, openSync, realpathSync, statSync } from 'node:fs';
import pLimit from 'p-limit';
import type { CountCommitted } from './changed-pages.js';
import { PageFile } from './page-file.js';

const OWNER_ONLY = 0o600;
const SUFFIXES = ['', '-wal', '-shm'];

const openFiles = new Map<string, SharedFile>();

function identityOf(path: string): string | undefined {
  const stats = statSync(path, { bigint: true, throwIfNoEntry: false });
  return stats && `${stats.dev} ${stats.ino}`;
}

function ifPossible(step: () => void): void {
  try {
    step();
  } catch {
    // The file may be missing, read-only or another user's. SQLite reports whatever stops it from being used.
  }
}

/** Creates a database's file, or takes others' access away from it. SQLite gives the files beside it the same mode. */
export function makePrivate(path: string): void {
  ifPossible(() => {
    // Only a new file may be opened and closed here, since nothing in this process can have a lock on that.
    closeSync(openSync(path, 'wx', OWNER_ONLY));
    chmodSync(path, OWNER_ONLY);
  });
  for (const suffix of SUFFIXES) {
    ifPossible(() => {
      const file = realpathSync(path) + suffix;
      const { mode } = statSync(file);
      if ((mode & 0o077) !== 0) chmodSync(file, mode & OWNER_ONLY);
    });
  }
}

/** Whether a path leads, by any link, to one of the files of a database that this process has open. */
export function isOpenDatabase(path: string): boolean {
  let identity: string | undefined;
  ifPossible(() => (identity = identityOf(path)));
  const files = [...openFiles.values()].flatMap((file) => SUFFIXES.map((end) => file.path + end));
  return files.some((file) => identity !== undefined && identityOf(file) === identity);
}

/**
 * What the connections to one file share. Its `PageFile` is closed only after the last of them, because that drops
 * their locks. For the same reason, a file that is scrubbed must not be open in another thread of the process.
 */
export class SharedFile {
  readonly oneAtATime = pLimit(1);
  private connections = 0;
  private pages: PageFile | undefined;

  private constructor(
    readonly path: string,
    private readonly identity: string,
  ) {}

  /** Returns undefined for a temporary database. */
  static acquire(path: string): SharedFile | undefined {
    const identity = identityOf(path);
    if (identity === undefined) return undefined;
    const file = openFiles.get(identity) ?? new SharedFile(realpathSync(path), identity);
    openFiles.set(identity, file);
    file.connections++;
    return file;
  }

  /** Returns undefined if the path no longer leads to the file that SQLite has open. */
  openPages(pageSize: number): PageFile | undefined {
    if (!this.pages && identityOf(this.path) === this.identity)
      this.pages = new PageFile(this.path, pageSize);
    return this.pages;
  }

  afterCommit(countCommitted: CountCommitted): void {
    this.pages?.changed.follow(countCommitted);
  }

  release(): void {
    if (--this.connections > 0) return;
    openFiles.delete(this.identity);
    this.pages?.close();
  }
}
