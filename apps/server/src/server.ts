import { setTimeout as sleep } from 'node:timers/promises';
import type { NestFastifyApplication } from '@nestjs/platform-fastify';
import { Problem } from '#domain';
import { createApp } from './create-app.js';
import { serveMcp } from './features/mcp/mcp-route.js';
import { Readiness } from './features/operations/readiness.js';
import { isLoopbackName } from './platform/access/allowed-hosts.js';
import { serveConsole } from './platform/http/console.js';
import { hangUpOnAnswered } from './platform/http/early-answer.js';
import { serveDocs } from './platform/http/openapi.js';
import { logger } from './platform/operations/logger.js';
import { Settings, type GivenSettings } from './platform/settings/settings.js';

/** How long a shutdown waits for requests in flight. */
const GRACE_MS = 20_000;
const IDLE_CHECK_MS = 50;
/** The length of the TCP accept queue. Node's default of 511 overflows when a fleet of agents reconnects at once. */
const BACKLOG = 4096;

export interface Server {
  readonly url: string;
  /** The data folder, unless the log is on EventStoreDB. */
  readonly data: string | undefined;
  readonly usesRedis: boolean;
  readonly needsTokens: boolean;
  /** The model that writes summaries, if one is configured. */
  readonly model: string | undefined;
  close(): Promise<void>;
}

export async function startServer(given: GivenSettings): Promise<Server> {
  const settings = new Settings(given, true);
  const { host, port, data, esdb, redis, llm, tokens } = settings;
  const app = await createApp(settings);
  serveDocs(app);
  serveMcp(app, settings.instance.allowedDataRules);
  serveConsole(app);
  try {
    await app.listen({ port, host, backlog: BACKLOG });
  } catch (error) {
    await app.close();
    const { code } = error as NodeJS.ErrnoException;
    if (code === undefined) throw error;
    const reason = code === 'EADDRINUSE' ? 'is in use' : `cannot be used (${code})`;
    throw new Problem(
      'unavailable',
      `Port ${port} of ${host} ${reason}. Choose another with --port or --host.`,
    );
  }

  if (!isLoopbackName(host) && !tokens)
    logger.warn({ host }, 'Listening beyond loopback without authentication');
  if (tokens?.jwksUrl?.protocol === 'http:' && !isLoopbackName(tokens.jwksUrl.hostname))
    logger.warn('The keys that tokens are checked with are fetched without TLS');

  let closing: Promise<void> | undefined;
  return {
    url: await app.getUrl(),
    data: esdb ? undefined : data,
    usesRedis: redis !== undefined,
    needsTokens: tokens !== undefined,
    model: llm?.model,
    close: () => (closing ??= shutDown(app, settings)),
  };
}

async function shutDown(app: NestFastifyApplication, { drainMs }: Settings): Promise<void> {
  logger.info('Stopping');
  app.get(Readiness).draining = true;
  await sleep(drainMs);

  // Node closes idle connections only once, so keep closing those that become idle later.
  const http = app.getHttpServer();
  const idle = setInterval(() => {
    http.closeIdleConnections();
    hangUpOnAnswered(http);
  }, IDLE_CHECK_MS);
  const overdue = setTimeout(() => http.closeAllConnections(), GRACE_MS);
  await app.close();
  clearInterval(idle);
  clearTimeout(overdue);
  logger.info('Stopped');
}
