// Reads the headers of a write-ahead log, as described in https://www.sqlite.org/fileformat.html#the_write_ahead_log.

import { readSync } from 'node:fs';

/** SQLite cuts a longer write-ahead log to this size when it starts the log again. */
export const WAL_SIZE_LIMIT = 32 * 1024 * 1024;

const LOG_HEADER = { bytes: 32, salts: 16 };
const FRAME_HEADER = { bytes: 24, pagesAfterCommit: 4, salts: 8 };
const SALTS_BYTES = 8;
const MAX_PAGES = 1_000_000;

/** A place in the log, up to which it has been read. */
interface Place {
  /** They mark the frames of one run of the log. Each new run starts at the top of the file, and adds 1 to the first salt. */
  readonly salts: Buffer;
  /** The last header that was read. While it is still at its offset, no new run has overwritten what follows it. */
  readonly header: Buffer;
  readonly offset: number;
  readonly next: number;
}

/**
 * Collects the numbers of the pages that any process writes, by following the write-ahead log. If it cannot be sure
 * that it has seen every frame, as when another process has emptied the log, it says that it does not know.
 */
export class ChangedPages {
  private pages = new Set<number>();
  private place: Place | undefined;

  constructor(
    private readonly log: number,
    private readonly pageSize: number,
  ) {}

  /** Reads the new frames. It has to be called after each commit, before SQLite overwrites them. */
  follow(): void {
    try {
      this.place &&= this.pages.size < MAX_PAGES ? this.followFrom(this.place) : undefined;
    } catch {
      this.forget();
    }
  }

  /** The pages that have changed since `clear`, or undefined if they are not known. */
  get known(): ReadonlySet<number> | undefined {
    return this.place && this.pages;
  }

  clear(): void {
    this.pages = new Set();
  }

  forget(): void {
    this.place = undefined;
  }

  /** Goes on from the top of a log that has been emptied. */
  restart(): void {
    this.place = this.start();
  }

  private followFrom(from: Place): Place | undefined {
    const start = this.start();
    const end = this.readFrames(from);
    if (!start || !this.read(from.offset, from.header.length).equals(from.header)) return undefined;
    if (start.salts.equals(from.salts)) return end;
    const isNextRun = start.salts.readUInt32BE() === (from.salts.readUInt32BE() + 1) >>> 0;
    const mayBeCut = end.next + FRAME_HEADER.bytes + this.pageSize > WAL_SIZE_LIMIT;
    return isNextRun && !mayBeCut ? this.followFrom(start) : undefined;
  }

  private start(): Place | undefined {
    const header = this.read(0, LOG_HEADER.bytes);
    if (header.length < LOG_HEADER.bytes) return undefined;
    const salts = header.subarray(LOG_HEADER.salts, LOG_HEADER.salts + SALTS_BYTES);
    return { salts, header, offset: 0, next: LOG_HEADER.bytes };
  }

  /** Returns the place after the run's last commit. Later frames may yet be rolled back, and replaced by others. */
  private readFrames(from: Place): Place {
    const { salts } = from;
    for (let [place, offset] = [from, from.next]; ;) {
      const header = this.read(offset, FRAME_HEADER.bytes);
      const isOfRun =
        header.length === FRAME_HEADER.bytes &&
        header.subarray(FRAME_HEADER.salts, FRAME_HEADER.salts + SALTS_BYTES).equals(salts);
      if (!isOfRun) return place;
      this.pages.add(header.readUInt32BE());
      const next = offset + FRAME_HEADER.bytes + this.pageSize;
      if (header.readUInt32BE(FRAME_HEADER.pagesAfterCommit) > 0)
        place = { salts, header, offset, next };
      offset = next;
    }
  }

  private read(offset: number, bytes: number): Buffer {
    const buffer = Buffer.allocUnsafe(bytes);
    return buffer.subarray(0, readSync(this.log, buffer, 0, bytes, offset));
  }
}
