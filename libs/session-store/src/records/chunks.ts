import { randomUUID } from 'node:crypto';
import { LogError, NO_STREAM, type EventLog } from '#event-log';
import type { ChunkRef } from './envelope.js';
import { appendReliably, backOff } from './reliable-append.js';

/** This size is part of the storage format, because offsets into chunked bytes are calculated from it. */
export const CHUNK_BYTES = 512 * 1024;
const TRIES_PER_CHUNK = 200;

/** Thrown when data that a record refers to is gone: its session has just been deleted, or the store is damaged. */
export class MissingData extends Error {}

/** The header of a command's chunks. If the command is never committed, nothing else says whose chunks they are. */
export interface LargeWrite {
  readonly key: string;
  /** The number of times that the key had been deleted. */
  readonly incarnation: number;
  /** When the write began, in milliseconds since 1970. */
  readonly time: number;
}

export interface ChunkHeader extends Partial<LargeWrite> {
  /** The revision of the last erasure that the writer knew of. A write that misses a later one is never committed. */
  readonly erasedAt?: number;
}

/** Reads a chunk's header. One that is empty or damaged has no fields. */
export function chunkHeaderIn(header: string): ChunkHeader {
  try {
    return { ...(JSON.parse(header) as ChunkHeader) };
  } catch {
    return {};
  }
}

export function largeWriteIn(header: string): LargeWrite | undefined {
  const { key, incarnation, time } = chunkHeaderIn(header);
  const isValid =
    typeof key === 'string' && typeof incarnation === 'number' && typeof time === 'number';
  return isValid ? { key, incarnation, time } : undefined;
}

export interface ByteRange {
  readonly offset: number;
  readonly bytes: number;
}

/** Splits a range of chunked bytes into its part of each chunk. */
export function* partsOf(
  { revisions }: ChunkRef,
  { offset, bytes }: ByteRange,
): Generator<ByteRange & { revision: number }> {
  const first = Math.floor(offset / CHUNK_BYTES);
  const touched = revisions.slice(first, Math.ceil((offset + bytes) / CHUNK_BYTES));
  for (const [at, revision] of touched.entries()) {
    const start = offset - (first + at) * CHUNK_BYTES;
    const [from, to] = [Math.max(0, start), Math.min(CHUNK_BYTES, start + bytes)];
    yield { revision, offset: from, bytes: to - from };
  }
}

/** The most bytes that these chunks can hold. */
export const sizeLimitOf = ({ revisions }: ChunkRef): number => revisions.length * CHUNK_BYTES;

/** Stores bytes that are too large for one record, as chunks in a stream beside the session's. */
export class Chunks {
  constructor(private readonly log: EventLog) {}

  async write(stream: string, bytes: Uint8Array, fields?: ChunkHeader): Promise<ChunkRef> {
    const header = fields ? JSON.stringify(fields) : '';
    const revisions: number[] = [];
    for (let start = 0; start < bytes.length; start += CHUNK_BYTES) {
      const chunk = bytes.subarray(start, start + CHUNK_BYTES);
      revisions.push(await this.push(stream, header, chunk, revisions.at(-1)));
    }
    return { stream, revisions };
  }

  /** Reads only the chunks that the ranges touch, each once. */
  async readRanges(
    { stream, revisions }: ChunkRef,
    ranges: readonly ByteRange[],
  ): Promise<Uint8Array[]> {
    const spans = ranges.map(({ offset, bytes }) => ({
      revisions: revisions.slice(
        Math.floor(offset / CHUNK_BYTES),
        Math.ceil((offset + bytes) / CHUNK_BYTES),
      ),
      start: offset % CHUNK_BYTES,
      bytes,
    }));
    const wanted = [...new Set(spans.flatMap((span) => span.revisions))].sort((a, b) => a - b);
    const records = await this.log.fetch(stream, wanted);
    if (records.length !== wanted.length) throw new MissingData();
    const chunks = new Map(records.map(({ revision, payload }) => [revision, payload]));

    return spans.map(({ revisions, start, bytes }) => {
      const parts = revisions.flatMap((revision) => chunks.get(revision) ?? []);
      const joined = (parts.length === 1 ? parts[0] : undefined) ?? Buffer.concat(parts);
      return joined.subarray(start, start + bytes);
    });
  }

  async readAll(ref: ChunkRef): Promise<Buffer> {
    return Buffer.concat(await this.readRanges(ref, [{ offset: 0, bytes: Infinity }]));
  }

  /** Removes every chunk, including those of commands that were never committed. */
  async erase(stream: string): Promise<void> {
    const last = await this.log.lastRevision(stream);
    if (last === NO_STREAM) return;
    // Truncation keeps a stream's last record, so an empty record is appended first if necessary.
    const [record] = await this.log.fetch(stream, [last]);
    const end = record?.payload.length === 0 ? last : await this.push(stream, '', new Uint8Array());
    await this.log.truncate(stream, end);
  }

  private async push(
    stream: string,
    header: string,
    payload: Uint8Array,
    probablyLast?: number,
  ): Promise<number> {
    const record = { id: randomUUID(), type: 'Chunk', header, payload };
    try {
      for (let tries = 0; tries < TRIES_PER_CHUNK; tries++) {
        const last =
          (tries === 0 ? probablyLast : undefined) ?? (await this.log.lastRevision(stream));
        if ((await appendReliably(this.log, stream, last, [record])) === 'appended')
          return last + 1;
        await backOff(tries);
      }
    } catch (error) {
      // The error becomes `unavailable` (nothing written): even if the chunk was stored, no event refers to it yet.
      throw error instanceof LogError ? new LogError('unavailable', error.message) : error;
    }
    throw new LogError(
      'unavailable',
      'Too many writers are storing large messages in this session.',
    );
  }
}
