// A retry has to send the same bytes, though a tool may still be writing and a pipe is read only once.

import { randomUUID } from 'node:crypto';
import { open, stat, unlink, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { LIMITS } from '#domain';
import { readableFile, type ReadableFile } from '#formats';
import { fileError, usageError } from '#terminal';
import { isKnownError } from '../failure.js';

export type UseFile<Result> = (file: ReadableFile) => Promise<Result>;
type Pieces = AsyncIterable<string | Uint8Array> | Iterable<string | Uint8Array>;

export const cannotRead =
  (path: string) =>
  (error: unknown): never => {
    throw isKnownError(error) ? error : fileError('read', path, error);
  };

/** The file as long as it is now, or a copy of what a pipe gives. `-` is standard input. */
export async function withSnapshot<Result>(path: string, use: UseFile<Result>): Promise<Result> {
  if (path === '-') return withCopy(process.stdin, path, use);
  const found = await stat(path).catch(cannotRead(path));
  const file = await open(path).catch(cannotRead(path));
  try {
    return await (found.isFile()
      ? use(readableFile(file, found.size))
      : withCopy(file.createReadStream({ autoClose: false }), path, use));
  } finally {
    await file.close();
  }
}

/** Keeps the pieces in a temporary file. `path` is where they come from, for error messages. */
export async function withCopy<Result>(
  pieces: Pieces,
  path: string,
  use: UseFile<Result>,
): Promise<Result> {
  const name = join(tmpdir(), `anabranch-${randomUUID()}`);
  const copy = await open(name, 'wx+', 0o600).catch((error: unknown) => {
    throw fileError('keep a copy in the temporary folder (TMPDIR)', tmpdir(), error);
  });
  try {
    // Without a name, it is gone when this process is, however that ends.
    await unlink(name);
    await writeFile(copy, withSizeLimit(pieces)).catch(cannotRead(path));
    return await use(readableFile(copy, (await copy.stat()).size));
  } finally {
    await copy.close();
  }
}

export function checkSize(size: number): void {
  if (size > LIMITS.importBytes)
    throw usageError('The file is over 2 GiB. Import its end, from the last compaction on.');
}

async function* withSizeLimit(pieces: Pieces): AsyncGenerator<string | Uint8Array> {
  let size = 0;
  for await (const piece of pieces) {
    checkSize((size += Buffer.byteLength(piece)));
    yield piece;
  }
}
