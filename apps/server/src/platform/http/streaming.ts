// Sends answers. A small one goes out whole, with its length. A large one is made only as fast as the client reads it.

import { Readable } from 'node:stream';
import type { FastifyInstance, FastifyReply } from 'fastify';
import { chunksOf, concatenated, isReady, piecesOf } from '#json';
import { noteFailure } from './request-log.js';

/** An answer is held back until it has this many bytes, so that a failure up to then can still be sent as a problem. */
const WHOLE_BYTES = 1024 * 1024;

type Chunk = Uint8Array | string;

/** An answer's body, as chunks that are made on demand. A controller returns this for a file. */
export class StreamedBody {
  constructor(
    readonly chunks: AsyncIterable<Chunk>,
    readonly type?: string,
  ) {}
}

function serialize(answer: unknown): Chunk | StreamedBody {
  if (answer instanceof StreamedBody) return answer;
  const pieces = piecesOf(answer);
  return pieces.every(isReady) ? concatenated(pieces) : new StreamedBody(chunksOf(pieces));
}

async function payloadOf(
  reply: FastifyReply,
  { chunks, type }: StreamedBody,
): Promise<Chunk | Readable> {
  const iterator = chunks[Symbol.asyncIterator]();
  const start: Chunk[] = [];
  let bytes = 0;
  while (bytes <= WHOLE_BYTES) {
    const next = await iterator.next();
    if (next.done) break;
    start.push(next.value);
    bytes += next.value.length;
  }
  if (type) void reply.type(type);
  if (bytes <= WHOLE_BYTES) return concatenated(start);

  async function* all(): AsyncGenerator<Chunk> {
    try {
      yield* start.splice(0);
      // A response to HEAD has no body, but Fastify would read the stream to its end.
      if (reply.request.method !== 'HEAD') yield* { [Symbol.asyncIterator]: () => iterator };
    } catch (error) {
      // Fastify now destroys the connection, so the client cannot take what it has for the whole answer.
      if (!reply.raw.destroyed) noteFailure(reply.request, error);
      throw error;
    }
  }
  return Readable.from(all(), { objectMode: false });
}

/** Makes the server write `RawJson` with its exact text, and stream the answers that have lazy parts. */
export function streamAnswers(fastify: FastifyInstance): void {
  fastify.setReplySerializer(serialize as unknown as () => string);
  fastify.addHook('onSend', (_, reply, payload, done) => {
    if (payload instanceof StreamedBody)
      payloadOf(reply, payload).then((ready) => done(null, ready), done);
    else done(null, payload);
  });
}
