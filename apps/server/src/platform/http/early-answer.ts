import { IncomingMessage, type Server } from 'node:http';
import { finished, PassThrough } from 'node:stream';
import type { FastifyReply } from 'fastify';

/** How long a response stays open while the rest of a refused request's body arrives. */
const LINGER_MS = 30_000;

/** Maps each request that has been answered, but whose body is still arriving, to its server. */
const answered = new Map<IncomingMessage, Server>();

/** False for an embedded request, which has no socket, and for HEAD, whose response is not sent until it ends. */
function isStillArriving({ request: { raw, headers, method } }: FastifyReply): boolean {
  const hasBody = 'transfer-encoding' in headers || Number(headers['content-length']) > 0;
  return hasBody && method !== 'HEAD' && raw instanceof IncomingMessage && !raw.complete;
}

/**
 * Sends the whole response at once, but ends it only after the request's body has been read and discarded.
 * Node may close the connection when a response ends, and a client that is still uploading would then get a
 * broken pipe in place of the response.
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
  const timeout = setTimeout(() => answer.end(), LINGER_MS).unref();
  function end(): void {
    clearTimeout(timeout);
    request.socket.off('close', end);
    answered.delete(request);
    answer.end();
  }
  // Listen on the socket, because Node does not report a closed connection to a request whose response has ended.
  request.socket.once('close', end);
  finished(request.resume(), end);
  void reply.header('content-length', Buffer.byteLength(text)).send(answer);
}

/** Closes the connections of requests that have been answered, so that their uploads do not delay a shutdown. */
export function hangUpOnAnswered(server: Server): void {
  for (const [request, owner] of answered) if (owner === server) request.socket.destroy();
}
