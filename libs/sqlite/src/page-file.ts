// With `secure_delete`, SQLite zeroes a row where it is deleted. But when it rebalances a b-tree, it can leave a copy of
// a row that it moves in a page's "gap": the unallocated space between the cell pointers and the cells. That copy outlives
// the row. No SQL short of VACUUM reaches the gaps, and nothing in SQLite reads them, so they are zeroed in the file itself.
// The layout is described in https://www.sqlite.org/fileformat.html#b_tree_pages.

import { closeSync, fstatSync, fsyncSync, openSync, readSync, writeSync } from 'node:fs';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { ChangedPages } from './changed-pages.js';

/** The size of a b-tree page's header, by the page's first byte. */
const HEADER_BYTES = new Map([
  [2, 12],
  [5, 12],
  [10, 8],
  [13, 8],
]);

/**
 * B-tree pages are recognized by their first byte, which is safe only in a file with fewer pages than this. Overflow and
 * freelist pages start with a page number, and the first of its four bytes is then 0 or 1, which no b-tree page has.
 */
export const MAX_RECOGNIZABLE_PAGES = 2 ** 25;

const BYTES_PER_READ = 1024 * 1024;
const ZEROS = Buffer.alloc(65_536);

/** Returns the start and the end of a page's gap, if it has one that is not all zeros. */
function staleRange(page: Buffer): [start: number, end: number] | undefined {
  const headerBytes = HEADER_BYTES.get(page.readUInt8());
  if (headerBytes === undefined) return undefined;
  const start = headerBytes + 2 * page.readUInt16BE(3);
  const end = page.readUInt16BE(5) || 65_536;
  const isStale =
    start < end && end <= page.length && ZEROS.compare(page, start, end, 0, end - start) !== 0;
  return isStale ? [start, end] : undefined;
}

/** Groups page numbers into runs of up to `most` neighbours. */
function runsOf(pages: Iterable<number>, most: number): { first: number; count: number }[] {
  const runs: { first: number; count: number }[] = [];
  for (const page of Uint32Array.from(pages).sort()) {
    const run = runs.at(-1);
    if (run && run.first + run.count === page && run.count < most) run.count++;
    else runs.push({ first: page, count: 1 });
  }
  return runs;
}

/** Direct access to a database's pages. Closing it drops all POSIX locks that the process has on the file, SQLite's too. */
export class PageFile {
  readonly changed: ChangedPages;
  private readonly log: number;
  private readonly file: number;
  private isClosed = false;

  constructor(
    path: string,
    private readonly pageSize: number,
  ) {
    this.log = openSync(`${path}-wal`, 'r');
    try {
      this.file = openSync(path, 'r+');
    } catch (error) {
      closeSync(this.log);
      throw error;
    }
    this.changed = new ChangedPages(this.log, pageSize);
  }

  isLogEmpty(): boolean {
    return fstatSync(this.log).size === 0;
  }

  /** Yields those of the pages, or of all pages, that have stale bytes. It needs no lock, and lets the event loop run. */
  async *stalePages(among: Iterable<number> | undefined): AsyncGenerator<number> {
    const { file, pageSize } = this;
    const all = { length: Math.floor(fstatSync(file).size / pageSize) };
    const buffer = Buffer.allocUnsafe(BYTES_PER_READ);
    const pages = among ?? Uint32Array.from(all, (_, at) => at + 1);
    for (const { first, count } of runsOf(pages, BYTES_PER_READ / pageSize)) {
      await nextTurn();
      if (this.isClosed) throw new Error('The database has been closed.');
      const bytesRead = readSync(file, buffer, 0, count * pageSize, (first - 1) * pageSize);
      for (let [page, at] = [first, 0]; at + pageSize <= bytesRead; page++, at += pageSize)
        if (staleRange(buffer.subarray(at, at + pageSize))) yield page;
    }
  }

  /**
   * Zeroes the pages' gaps. The caller must hold the write lock, and the write-ahead log must be empty. These writes have
   * no journal, and need none: they change only bytes that SQLite never reads, so a page that a crash leaves half
   * written is still valid.
   */
  zeroGaps(pages: readonly number[]): void {
    const { file, pageSize } = this;
    const buffer = Buffer.allocUnsafe(pageSize);
    for (const page of pages) {
      const offset = (page - 1) * pageSize;
      const range = readSync(file, buffer, 0, pageSize, offset) === pageSize && staleRange(buffer);
      if (range) writeSync(file, ZEROS, 0, range[1] - range[0], offset + range[0]);
    }
    if (pages.length > 0) fsyncSync(file);
  }

  close(): void {
    this.isClosed = true;
    closeSync(this.file);
    closeSync(this.log);
  }
}
