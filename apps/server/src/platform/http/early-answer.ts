import { IncomingMessage, type Server } from 'node:http';
import { finished, PassThrough } from 'node:stream';
import type { FastifyReply } from 'fastify';

/** How long an answer waits for the end of a body that has been refused. */
const LINGER_MS = 30_000;

/** Requests that have had their answer and are still arriving, each with its server. */
const answered = new Map<IncomingMessage, Server>();

/** An embedded request has no socket, and the answer to a HEAD is sent only when it ends. */
function isStillArriving({ request: { raw, headers, method } }: FastifyReply): boolean {
  const hasBody = 'transfer-encoding' in headers || Number(headers['content-length']) > 0;
  return hasBody && method !== 'HEAD' && raw instanceof IncomingMessage && !raw.complete;
}

/**
 * Sends an answer whole and at once, but ends it only when the request's body has been thrown away.
 * Node may close the connection at that end, and a caller that is still writing would then get a
 * broken pipe in place of the answer.
 */
export function sendEarly(reply: FastifyReply, text: string): void {
  if (!isStillArriving(reply)) {
    void reply.send(text);
    return;
  }
  const { raw: request } = reply.request;
  const answer = new PassThrough();
  answer.write(text);
  answered.set(request, reply.server.server);
  const patience = setTimeout(() => answer.end(), LINGER_MS).unref();
  function end(): void {
    clearTimeout(patience);
    request.socket.off('close', end);
    answered.delete(request);
    answer.end();
  }
  // Once its answer has ended, Node no longer tells a request that its connection is gone.
  request.socket.once('close', end);
  finished(request.resume(), end);
  void reply.header('content-length', Buffer.byteLength(text)).send(answer);
}

/** A server that is stopping has no reason to wait for a body that it throws away. */
export function hangUpOnAnswered(server: Server): void {
  for (const [request, its] of answered) if (its === server) request.socket.destroy();
}
