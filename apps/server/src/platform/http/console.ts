import { fileURLToPath } from 'node:url';
import fastifyStatic from '@fastify/static';
import type { NestFastifyApplication } from '@nestjs/platform-fastify';

const BUILT = fileURLToPath(new URL('../../../../console', import.meta.url));

/** The console shows untrusted text from agents and tools, so it may load and run only its own files. */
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

/** Registers one route for each built file, and no wildcard, so that no other path is served without a token. */
export function serveConsole(app: NestFastifyApplication): void {
  // Not awaited, because Fastify would then finalise the routes before Nest has set its error handler.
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
        // The names of scripts, styles and images change with their content, so they can be cached for ever.
        'cache-control': /\.(js|css|svg)$/.test(path) ? 'max-age=31536000, immutable' : 'no-cache',
      });
    },
  });
}
