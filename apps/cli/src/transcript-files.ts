// The files that `import` is pointed at.

import { randomUUID } from 'node:crypto';
import { createReadStream } from 'node:fs';
import {
  access,
  constants,
  open,
  readdir,
  stat,
  unlink,
  writeFile,
  type FileHandle,
} from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join, parse, relative, sep } from 'node:path';
import { LIMITS } from '#domain';
import { usageError } from './failure.js';
import { fileError } from './input.js';

export interface FoundFile {
  readonly path: string;
  readonly key: string;
}

const cannotRead =
  (path: string) =>
  (error: unknown): never => {
    throw fileError('read', path, error);
  };

export const isFolder = async (path: string): Promise<boolean> =>
  path !== '-' && (await stat(path).catch(cannotRead(path))).isDirectory();

const UUID = /[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}/i;

/** Its path in the folder, or a name that is unique anyway. Other files must not change a file's key. */
function keyOf(folder: string, path: string): string {
  const { dir, name } = parse(relative(folder, path));
  return UUID.test(name) ? name : join(dir, name).replaceAll(sep, '/');
}

/** Oldest first. */
export async function transcriptsIn(folder: string): Promise<FoundFile[]> {
  const entries = await readdir(folder, { recursive: true, withFileTypes: true }).catch(
    cannotRead(folder),
  );
  const files: { path: string; changed: number }[] = [];
  for (const entry of entries) {
    const path = join(entry.parentPath, entry.name);
    const found =
      /\.(jsonl?|ndjson|traj)$/i.test(entry.name) && (await stat(path).catch(() => false as const));
    if (!found || !found.isFile()) continue;
    files.push({ path, changed: found.mtimeMs });
  }
  return files
    .sort((a, b) => a.changed - b.changed || (a.path < b.path ? -1 : 1))
    .map(({ path }) => ({ path, key: keyOf(folder, path) }));
}

export interface Snapshot {
  readonly size: number;
  read(): AsyncIterable<Buffer> | Iterable<Buffer>;
}

/** The key that the file names, if it is a bundle. */
export async function keyInBundle(file: Snapshot): Promise<string | undefined> {
  const { sessionOfBundle } = await import('#repository');
  for await (const start of file.read()) return sessionOfBundle(start);
  return undefined;
}

/** A retry has to send the same bytes, though a tool may still be writing, and a pipe is read only once. */
export async function withSnapshot<Result>(
  path: string,
  use: (file: Snapshot) => Promise<Result>,
): Promise<Result> {
  const found = path === '-' ? undefined : await stat(path).catch(cannotRead(path));
  if (found?.isFile()) {
    const { size } = found;
    checkSize(size);
    await access(path, constants.R_OK).catch(cannotRead(path));
    return use({ size, read: () => (size > 0 ? createReadStream(path, { end: size - 1 }) : []) });
  }
  const name = join(tmpdir(), `anabranch-${randomUUID()}`);
  const copy = await open(name, 'wx+', 0o600).catch((error: unknown) => {
    throw fileError('keep a copy in the temporary folder (TMPDIR)', tmpdir(), error);
  });
  try {
    // Without a name, it is gone when this process is, however that ends.
    await unlink(name);
    await writeFile(copy, upToTheLimit(found ? createReadStream(path) : process.stdin)).catch(
      cannotRead(path),
    );
    const { size } = await copy.stat();
    checkSize(size);
    return await use({ size, read: () => piecesOf(copy, size) });
  } finally {
    await copy.close();
  }
}

function checkSize(size: number): void {
  if (size > LIMITS.importBytes)
    throw usageError('The file is over 2 GiB. Import its end, from the last compaction on.');
}

/** A stream would close the file when its reader stops early. */
async function* piecesOf(file: FileHandle, size: number): AsyncGenerator<Buffer> {
  for (let position = 0; position < size;) {
    const { buffer, bytesRead } = await file.read({
      buffer: Buffer.allocUnsafe(64 * 1024),
      position,
    });
    position += bytesRead;
    yield buffer.subarray(0, bytesRead);
  }
}

async function* upToTheLimit(
  chunks: AsyncIterable<string | Buffer>,
): AsyncGenerator<string | Buffer> {
  let size = 0;
  for await (const chunk of chunks) {
    yield chunk;
    if ((size += chunk.length) > LIMITS.importBytes) return;
  }
}
