import { createReadStream } from 'node:fs';
import { LIMITS } from '#domain';
import { decodeUtf8 } from '#formats';
import { fileError, usageError } from '#terminal';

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
