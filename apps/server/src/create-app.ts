import 'reflect-metadata';
import { NestFactory } from '@nestjs/core';
import { FastifyAdapter, type NestFastifyApplication } from '@nestjs/platform-fastify';
import type { FastifyReply } from 'fastify';
import { LIMITS } from '#domain';
import { piecesOf } from '#json';
import { AppModule } from './app.module.js';
import { openStores } from './engine/stores.js';
import { refusalOfForeignCaller } from './http/loopback.js';
import { sendProblem } from './http/problems.js';
import type { Settings } from './settings.js';

/** A key of the greatest length, in four-byte characters, percent-encoded, with room for a ref. */
const MAX_URL_BYTES = 64 * 1024;

function serialize(answer: unknown): Buffer {
  return Buffer.concat(
    piecesOf(answer).map((piece) => (typeof piece === 'string' ? Buffer.from(piece) : piece)),
  );
}

export async function createApp(settings: Settings): Promise<NestFastifyApplication> {
  const adapter = new FastifyAdapter({
    bodyLimit: LIMITS.requestBytes,
    http: { maxHeaderSize: MAX_URL_BYTES },
    routerOptions: { maxParamLength: MAX_URL_BYTES },
    frameworkErrors: (error: Error, _: unknown, reply: FastifyReply) => sendProblem(reply, error),
  });
  const fastify = adapter.getInstance();
  fastify.addHook('onRequest', (request, reply, done) => {
    const refusal = refusalOfForeignCaller(request.headers);
    if (refusal) sendProblem(reply, refusal);
    else done();
  });
  // Bodies stay bytes on the way in and out, so that messages keep their exact text.
  fastify.removeAllContentTypeParsers();
  fastify.addContentTypeParser('*', { parseAs: 'buffer' }, (_, body, done) => done(null, body));
  fastify.setReplySerializer(serialize as unknown as () => string);

  const module = AppModule.on(settings, await openStores(settings.data));
  return NestFactory.create<NestFastifyApplication>(module, adapter, {
    bodyParser: false,
    logger: ['error', 'fatal'],
    abortOnError: false,
  });
}
