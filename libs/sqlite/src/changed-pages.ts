// Reads the headers of a write-ahead log (WAL), as described in https://www.sqlite.org/fileformat.html#the_write_ahead_log.
// SQLite adds a "frame" to the WAL for each page that it writes. After a checkpoint it resets the WAL, and writes from
// the top again, over the old frames. The frames between two resets have the same "salts", and a reset adds 1 to the first.

import { readSync } from 'node:fs';

/** SQLite truncates a longer WAL to this size when it resets it. */
export const WAL_SIZE_LIMIT = 32 * 1024 * 1024;

const WAL_HEADER = { bytes: 32, salts: 16 };
const FRAME_HEADER = { bytes: 24, salts: 8 };
const SALTS_BYTES = 8;
/** Limits memory. If more pages than this change, they count as unknown. */
const MAX_REMEMBERED_PAGES = 1_000_000;

/** A place in the WAL, up to which all frames are committed and have been read. */
interface Place {
  readonly salts: Buffer;
  /** The last header before the place. While it is still at `offset`, no reset has overwritten what follows it. */
  readonly header: Buffer;
  readonly offset: number;
  /** The offset of the next frame. */
  readonly next: number;
}

/** Asks SQLite how many of the WAL's frames are committed. */
export type CountCommitted = () => number;

/**
 * Collects the numbers of the pages that any process writes, by following the WAL. If it cannot be sure that it has
 * seen every frame, as when another process has emptied the WAL, it says that it does not know.
 */
export class ChangedPages {
  private pages = new Set<number>();
  private place: Place | undefined;

  constructor(
    private readonly wal: number,
    private readonly pageSize: number,
  ) {}

  /** Reads the new frames. It has to be called after each commit, before SQLite overwrites them. */
  follow(countCommitted: CountCommitted): void {
    try {
      if (this.pages.size >= MAX_REMEMBERED_PAGES) this.markUnknown();
      this.place &&= this.followFrom(this.place, countCommitted);
    } catch {
      this.markUnknown();
    }
  }

  /** The pages that have changed since `startNewSet`, or undefined if they are not known. */
  get known(): ReadonlySet<number> | undefined {
    return this.place && this.pages;
  }

  /** Collects later changes in a new set, and leaves the one that `known` has returned as it is. */
  startNewSet(): void {
    this.pages = new Set();
  }

  /** Stops following, since changes may have been missed. `known` is undefined until `followFromTop` is called. */
  markUnknown(): void {
    this.place = undefined;
  }

  /** Goes on from the top of a WAL that has been emptied. */
  followFromTop(): void {
    this.place = this.top();
  }

  private followFrom(from: Place, countCommitted: CountCommitted): Place | undefined {
    // The order matters. If a reset comes between `top` and the count, the count is of other frames. That does no harm,
    // because by then the frames of `from` are final, and all of them are read.
    const top = this.top();
    const { place, end } = this.readFrames(from, countCommitted());
    if (!top || !this.read(from.offset, from.header.length).equals(from.header)) return undefined;
    if (top.salts.equals(from.salts)) return place;
    const wasResetOnce = top.salts.readUInt32BE() === (from.salts.readUInt32BE() + 1) >>> 0;
    const mayHaveLostFrames = end + FRAME_HEADER.bytes + this.pageSize > WAL_SIZE_LIMIT;
    return wasResetOnce && !mayHaveLostFrames ? this.followFrom(top, countCommitted) : undefined;
  }

  private top(): Place | undefined {
    const header = this.read(0, WAL_HEADER.bytes);
    if (header.length < WAL_HEADER.bytes) return undefined;
    const salts = header.subarray(WAL_HEADER.salts, WAL_HEADER.salts + SALTS_BYTES);
    return { salts, header, offset: 0, next: WAL_HEADER.bytes };
  }

  /**
   * Notes the pages of the frames that follow a place and have its salts. Returns the offset of their end, and the place
   * after the committed ones. The others are read again next time, since the next writer may replace them. That goes
   * even for frames that are marked as a commit: their writer may have been killed before SQLite counted them.
   */
  private readFrames(from: Place, committed: number): { place: Place; end: number } {
    const { salts } = from;
    const frameBytes = FRAME_HEADER.bytes + this.pageSize;
    for (let [place, offset] = [from, from.next]; ; offset += frameBytes) {
      const header = this.read(offset, FRAME_HEADER.bytes);
      const hasSameSalts =
        header.length === FRAME_HEADER.bytes &&
        header.subarray(FRAME_HEADER.salts, FRAME_HEADER.salts + SALTS_BYTES).equals(salts);
      if (!hasSameSalts) return { place, end: offset };
      this.pages.add(header.readUInt32BE());
      if (offset < WAL_HEADER.bytes + committed * frameBytes)
        place = { salts, header, offset, next: offset + frameBytes };
    }
  }

  private read(offset: number, bytes: number): Buffer {
    const buffer = Buffer.allocUnsafe(bytes);
    return buffer.subarray(0, readSync(this.wal, buffer, 0, bytes, offset));
  }
}
