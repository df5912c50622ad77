import { randomUUID, type Hash } from 'node:crypto';
import { open, unlink, type FileHandle } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { Readable } from 'node:stream';
import type { FastifyInstance, FastifyRequest } from 'fastify';
import { LIMITS, Problem } from '#domain';
import { readableFile, type ReadableFile } from '#formats';
import type { ByteRange } from '#json';

const LEFT_AS_STREAM = 'application/x-anabranch-upload';

/** Keeps Fastify from reading the body of an import into memory, whatever type it is sent as. */
export function streamImports(fastify: FastifyInstance): void {
  fastify.addContentTypeParser(LEFT_AS_STREAM, (_, __, done) => done(null));
  fastify.addHook('onRequest', (request, _, done) => {
    if (request.routeOptions.url === '/v1/sessions/:key/import')
      request.raw.headers['content-type'] = LEFT_AS_STREAM;
    done();
  });
}

const tooLarge = (): Problem =>
  new Problem(
    'too_large',
    `The file is over ${LIMITS.importBytes / 2 ** 30} GiB. Import its end, from the last compaction on.`,
  );

function noRoom(error: unknown): never {
  const { code = 'unknown' } = error as NodeJS.ErrnoException;
  throw new Problem(
    'unavailable',
    `The server cannot keep the file in its temporary folder (${code}). Make room there, or set TMPDIR.`,
  );
}

/** A request body in a temporary file, so that a broken upload stores nothing, and an import can read the file twice. */
export class Upload implements ReadableFile {
  private constructor(
    private readonly file: FileHandle,
    readonly size: number,
  ) {}

  static async receive({ raw, headers }: FastifyRequest, hash: Hash): Promise<Upload> {
    if (Number(headers['content-length']) > LIMITS.importBytes) throw tooLarge();
    const path = join(tmpdir(), `anabranch-import-${randomUUID()}`);
    const file = await open(path, 'wx+', 0o600).catch(noRoom);
    try {
      // Unlink the open file, so that the system frees it even if this process crashes.
      await unlink(path);
      let size = 0;
      for await (const chunk of chunksOf(raw)) {
        if ((size += chunk.length) > LIMITS.importBytes) throw tooLarge();
        hash.update(chunk);
        await file.appendFile(chunk).catch(noRoom);
      }
      return new Upload(file, size);
    } catch (error) {
      await file.close();
      throw error;
    }
  }

  chunks(range?: ByteRange): AsyncIterable<Buffer> {
    return readableFile(this.file, this.size).chunks(range);
  }

  close(): Promise<void> {
    return this.file.close();
  }
}

async function* chunksOf(body: Readable): AsyncGenerator<Buffer> {
  try {
    // Keep the connection open if the loop stops early, because the error response still has to be sent.
    yield* body.iterator({ destroyOnReturn: false }) as AsyncIterable<Buffer>;
  } catch {
    throw new Problem('invalid_request', 'The upload broke off. Nothing was written.');
  }
}
