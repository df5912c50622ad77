import type { FileHandle } from 'node:fs/promises';
import { Problem } from '#domain';
import type { ByteRange } from '#json';

/** A file that can be read any number of times, whole or in part. */
export interface ReadableFile {
  readonly size: number;
  chunks(range?: ByteRange): AsyncIterable<Buffer>;
}

export const partOf = (file: ReadableFile, { start, end }: ByteRange): ReadableFile => ({
  size: end - start,
  chunks: (range = { start: 0, end: end - start }) =>
    file.chunks({ start: start + range.start, end: start + range.end }),
});

export async function bytesOf(file: ReadableFile): Promise<Buffer> {
  const chunks: Buffer[] = [];
  for await (const chunk of file.chunks()) chunks.push(chunk);
  return Buffer.concat(chunks);
}

/** Reads enough of a file's first bytes to tell what kind of file it is. */
export const openingOf = (file: ReadableFile, bytes = 4096): Promise<Buffer> =>
  bytesOf(partOf(file, { start: 0, end: Math.min(file.size, bytes) }));

const CHUNK_BYTES = 256 * 1024;

/** Wraps the first `size` bytes of an open file. It reads by position, since a stream would close the file. */
export const readableFile = (handle: FileHandle, size: number): ReadableFile => ({
  size,
  async *chunks({ start, end } = { start: 0, end: size }) {
    for (let position = start; position < end;) {
      const buffer = Buffer.allocUnsafe(Math.min(CHUNK_BYTES, end - position));
      const { bytesRead } = await handle.read({ buffer, position });
      if (bytesRead === 0)
        throw new Problem('invalid_request', 'The file was cut short while it was being read.');
      position += bytesRead;
      yield buffer.subarray(0, bytesRead);
    }
  },
});
