import { createReadStream } from 'node:fs';
import { LIMITS } from '#domain';
import { decodeUtf8 } from '#formats';
import { checkNotOwnDatabase, fileError, usageError } from '#terminal';

/** Streams a file, or standard input for `-`. */
export async function* bytesOf(path: string): AsyncGenerator<Buffer> {
  try {
    if (path !== '-') await checkNotOwnDatabase(path);
    yield* (path === '-' ? process.stdin : createReadStream(path)) as AsyncIterable<Buffer>;
  } catch (error) {
    throw fileError('read', path, error);
  }
}

export const nameOfInput = (path: string): string => (path === '-' ? 'Standard input' : path);

/** Reads a file or standard input as text. Throws as soon as it is larger than a request may be. */
export async function readText(path: string): Promise<string> {
  const chunks: Buffer[] = [];
  let bytes = 0;
  for await (const chunk of bytesOf(path)) {
    chunks.push(chunk);
    bytes += chunk.length;
    if (bytes > LIMITS.requestBytes)
      throw usageError(
        `${path} is over ${LIMITS.requestBytes / 2 ** 20} MiB. Append its messages in parts.`,
      );
  }
  return decodeUtf8(Buffer.concat(chunks), nameOfInput(path));
}
