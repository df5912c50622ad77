// Makes an input rereadable. A retry must send the same bytes, but a log may grow and a pipe can be read only once.

import { randomUUID } from 'node:crypto';
import { open, stat, unlink, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { LIMITS } from '#domain';
import { readableFile, type ReadableFile } from '#formats';
import { checkNotOwnDatabase, fileError, usageError } from '#terminal';
import { isKnownError } from '../failure.js';

export type UseFile<Result> = (file: ReadableFile) => Promise<Result>;
type Pieces = AsyncIterable<string | Uint8Array> | Iterable<string | Uint8Array>;

export const cannotRead =
  (path: string) =>
  (error: unknown): never => {
    throw isKnownError(error) ? error : fileError('read', path, error);
  };

/** Calls `use` with a file limited to its current size, or with a copy of a pipe's data. `-` is standard input. */
export async function withSnapshot<Result>(path: string, use: UseFile<Result>): Promise<Result> {
  if (path === '-') return withCopy(process.stdin, path, use);
  await checkNotOwnDatabase(path).catch(cannotRead(path));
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

/** Calls `use` with a temporary file that holds the pieces. `path` names their source in error messages. */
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
    // Unlink the open file at once, so that it disappears even if this process is killed.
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
