import { fileURLToPath } from 'node:url';
import fastifyStatic from '@fastify/static';
import type { NestFastifyApplication } from '@nestjs/platform-fastify';

const BUILT = fileURLToPath(new URL('../../../console', import.meta.url));

/** The page shows what agents and their tools have written, so it may load and run nothing else. */
const POLICY = [
  "default-src 'none'",
  "script-src 'self'",
  "style-src 'self'",
  "img-src 'self' data:",
  "connect-src 'self'",
  "base-uri 'none'",
  "form-action 'none'",
  "frame-ancestors 'none'",
  "require-trusted-types-for 'script'",
].join('; ');

/** A route for each built file, so that no other path is answered without a token. */
export function serveConsole(app: NestFastifyApplication): void {
  // Awaiting it would settle the routes so far before Nest has set the handler of their errors.
  void app.register(fastifyStatic, {
    root: BUILT,
    wildcard: false,
    decorateReply: false,
    cacheControl: false,
    setHeaders(reply, path) {
      void reply.headers({
        'content-security-policy': POLICY,
        'x-content-type-options': 'nosniff',
        'referrer-policy': 'no-referrer',
        // The names of the others change with their content.
        'cache-control': /\.(js|css|svg)$/.test(path) ? 'max-age=31536000, immutable' : 'no-cache',
      });
    },
  });
}
