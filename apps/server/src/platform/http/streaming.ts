// Sends answers. A small one goes out whole, with its length. A large one is made only as fast as the client reads it.

import { Readable } from 'node:stream';
import { createParamDecorator } from '@nestjs/common';
import type { FastifyInstance, FastifyReply, FastifyRequest } from 'fastify';
import { chunksOf, concatenated, isReady, piecesOf } from '#json';
import type { Settings } from '../settings/settings.js';
import { noteFailure } from './request-log.js';

/** An answer is held back until it has this many bytes, so that a failure up to then can still be sent as a problem. */
const WHOLE_BYTES = 1024 * 1024;

/** A client shows its progress by accepting a write, so one write must be small enough for a slow connection. */
const WRITE_BYTES = 256 * 1024;

type Chunk = Uint8Array | string;

/** An answer's body, as chunks that are made on demand. A controller returns this for a file. */
export class StreamedBody {
  constructor(
    readonly chunks: AsyncIterable<Chunk>,
    readonly type?: string,
  ) {}
}

/** The sending of one request's answer. */
export class Delivery {
  /** Set when other requests may be waiting for this one. A client that stalls is then disconnected. */
  blocksOthers = false;
  end = (): void => undefined;
  /** Resolves when the last of the answer has been made, or the answer has failed or been dropped. */
  readonly ended = new Promise<void>((resolve) => (this.end = resolve));
}

const deliveries = new WeakMap<FastifyRequest, Delivery>();

/** Injects the request's `Delivery`. */
export const OwnDelivery = createParamDecorator((_: unknown, context) => {
  const delivery = new Delivery();
  deliveries.set(context.switchToHttp().getRequest<FastifyRequest>(), delivery);
  return delivery;
});

/** Yields the chunks in small writes, and calls `onStall` if the client does not accept one within `ms`. */
async function* watched(
  chunks: AsyncIterable<Chunk>,
  ms: number,
  onStall: () => void,
): AsyncGenerator<Uint8Array> {
  for await (const chunk of chunks) {
    const bytes = typeof chunk === 'string' ? Buffer.from(chunk) : chunk;
    for (let at = 0; at < bytes.length; at += WRITE_BYTES) {
      const timeout = setTimeout(onStall, ms).unref();
      try {
        yield bytes.subarray(at, at + WRITE_BYTES);
      } finally {
        clearTimeout(timeout);
      }
    }
  }
}

function serialize(answer: unknown): Chunk | StreamedBody {
  if (answer instanceof StreamedBody) return answer;
  const pieces = piecesOf(answer);
  return pieces.every(isReady) ? concatenated(pieces) : new StreamedBody(chunksOf(pieces));
}

async function payloadOf(
  reply: FastifyReply,
  { chunks, type }: StreamedBody,
  { isServer, slowReaderMs }: Settings,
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
  function onStall(): void {
    if (deliveries.get(reply.request)?.blocksOthers) stream.destroy();
  }
  // A command that runs without a server may be writing to a pager, and delays nobody else.
  const writes = isServer ? watched(all(), slowReaderMs, onStall) : all();
  const stream: Readable = Readable.from(writes, { objectMode: false });
  return stream;
}

/** Makes the server write `RawJson` with its exact text, and stream the answers that have lazy parts. */
export function streamAnswers(fastify: FastifyInstance, settings: Settings): void {
  fastify.setReplySerializer(serialize as unknown as () => string);
  fastify.addHook('onSend', (request, reply, payload, done) => {
    const answered = (): void => deliveries.get(request)?.end();
    const send = (ready: unknown): void => {
      // Only a server drops a stream that nobody reads, so only there is a stream sure to close.
      if (ready instanceof Readable && settings.isServer) ready.once('close', answered);
      else answered();
      done(null, ready);
    };
    const fail = (error: Error): void => {
      answered();
      done(error);
    };
    if (payload instanceof StreamedBody) payloadOf(reply, payload, settings).then(send, fail);
    else send(payload);
  });
}
