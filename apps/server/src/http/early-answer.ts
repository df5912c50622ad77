import { IncomingMessage } from 'node:http';
import { finished, PassThrough } from 'node:stream';
import type { FastifyReply } from 'fastify';

/** How long a caller may go on sending a body that has been refused. */
const LINGER_MS = 30_000;

/** A request that is embedded has no socket, and is no `IncomingMessage`. */
function isStillArriving({ request: { raw, headers } }: FastifyReply): boolean {
  const hasBody = 'transfer-encoding' in headers || Number(headers['content-length']) > 0;
  return hasBody && raw instanceof IncomingMessage && !raw.complete;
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
  const answer = new PassThrough();
  answer.write(text);
  const patience = setTimeout(() => answer.end(), LINGER_MS).unref();
  finished(reply.request.raw.resume(), () => answer.end());
  answer.once('close', () => clearTimeout(patience));
  void reply.header('content-length', Buffer.byteLength(text)).send(answer);
}
