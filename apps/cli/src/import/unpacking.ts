import { pipeline, Readable } from 'node:stream';
import { createGunzip } from 'node:zlib';
import { Decompress } from 'fzstd';
import { containerOf, openingOf, type ReadableFile } from '#formats';
import { withCopy, withSnapshot, type UseFile } from './snapshots.js';

/** This many bytes of zstd expand to at most 32 MiB, so a small file cannot exhaust the memory. */
const ZSTD_BYTES_AT_ONCE = 1024;

// The callback is empty because the returned stream already reports errors to its reader.
const decompressGzip = (file: ReadableFile): AsyncIterable<Buffer> =>
  pipeline(Readable.from(file.chunks()), createGunzip(), () => undefined);

async function* decompressZstd(file: ReadableFile): AsyncGenerator<Uint8Array> {
  const unpacked: Uint8Array[] = [];
  const decoder = new Decompress((piece) => unpacked.push(piece.slice()));
  for await (const chunk of file.chunks()) {
    for (let at = 0; at < chunk.length; at += ZSTD_BYTES_AT_ONCE) {
      decoder.push(chunk.subarray(at, at + ZSTD_BYTES_AT_ONCE));
      yield* unpacked.splice(0);
    }
  }
  decoder.push(new Uint8Array(), true);
  yield* unpacked;
}

/** Like `withSnapshot`, but decompresses a gzip or zstd file first. */
export function withUnpacked<Result>(path: string, use: UseFile<Result>): Promise<Result> {
  return withSnapshot(path, async (file) => {
    const container = containerOf(await openingOf(file));
    if (container === 'gzip') return withCopy(decompressGzip(file), path, use);
    return container === 'zstd' ? withCopy(decompressZstd(file), path, use) : use(file);
  });
}
