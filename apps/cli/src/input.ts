import { createReadStream } from 'node:fs';
import { LIMITS } from '#domain';
import { decodeUtf8 } from '#formats';
import { usageError } from './failure.js';

const REASONS = new Map([
  ['ENOENT', 'there is no such file'],
  ['EISDIR', 'it is a folder'],
  ['EACCES', 'you may not use it'],
  ['EEXIST', 'it exists already'],
  ['ENOTDIR', 'a part of its path is not a folder'],
  ['ENOSPC', 'the disk is full'],
]);

export function fileError(verb: string, path: string, error: unknown): Error {
  const { code = '', message } = error as NodeJS.ErrnoException;
  return usageError(`Cannot ${verb} ${path}: ${REASONS.get(code) ?? message}.`);
}

/** A file, or standard input for `-`. It stops reading at the size that a request may have. */
async function readInput(path: string): Promise<Buffer> {
  const chunks: Buffer[] = [];
  let bytes = 0;
  try {
    for await (const chunk of (path === '-'
      ? process.stdin
      : createReadStream(path)) as AsyncIterable<Buffer>) {
      chunks.push(chunk);
      bytes += chunk.length;
      if (bytes > LIMITS.requestBytes) break;
    }
  } catch (error) {
    throw fileError('read', path, error);
  }
  if (bytes > LIMITS.requestBytes)
    throw usageError(
      `${path} is over ${LIMITS.requestBytes / 2 ** 20} MiB. Append its messages in parts.`,
    );
  return Buffer.concat(chunks);
}

export const nameOfInput = (path: string): string => (path === '-' ? 'Standard input' : path);

export async function readText(path: string): Promise<string> {
  return decodeUtf8(await readInput(path), nameOfInput(path));
}
