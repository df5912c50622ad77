import { setTimeout as sleep } from 'node:timers/promises';
import type { FastifyInstance, FastifyReply, FastifyRequest } from 'fastify';
import { RateLimiterMemory, RateLimiterRes } from 'rate-limiter-flexible';
import { isPastGrace, TokenVerifier, type Access, type TokenSettings } from '#access';
import { Problem, quote } from '#domain';
import type { Revocations } from './revocations.js';

/** The rate limit is averaged over this many seconds, so that short bursts are allowed. */
const WINDOW_SECONDS = 10;

/** Routes that need no token. The route's template is matched, not the URL, so no odd spelling of a path gets through. */
const OPEN_ROUTES = /^\/(health|ready|openapi\.json|docs(\/.*)?|index\.html|assets\/.+)?$/;

/** How often a request that stays open looks for a revocation of its token. The requests share their reads of the log. */
const WATCH_MS = 250;

/** How long `/metrics` waits for the event log, before it goes by the revocations that are known. */
const METRICS_WAIT_MS = 1000;

const granted = new WeakMap<FastifyRequest, { access: Access; revocations: Revocations }>();

/** Returns what the request's token allows. Undefined if authentication is off, or the route needs no token. */
export const accessOf = (request: FastifyRequest): Access | undefined =>
  granted.get(request)?.access;

/** Returns how long the request's token stays valid. A stream or a long poll must end by then. */
export const msLeftFor = (request: FastifyRequest): number =>
  (accessOf(request)?.expiresAt ?? Infinity) - Date.now();

/** Throws if the request's token has been revoked, which may have happened since the request began. */
export async function checkNotRevoked(request: FastifyRequest): Promise<void> {
  const grant = granted.get(request);
  if (!grant) return;
  const { access, revocations } = grant;
  if (request.routeOptions.url !== '/metrics') {
    await revocations.check(access.lineage);
    // By now a revocation of the token would have been forgotten.
    if (isPastGrace(access.expiresAt))
      throw new Problem(
        'unauthenticated',
        'The token expired long before the request was complete. Get a new one.',
      );
    return;
  }
  // Metrics are needed most when the event log is down, and they hold nothing of any session.
  const refreshed = revocations.refresh().catch(() => undefined);
  await Promise.race([refreshed, sleep(METRICS_WAIT_MS, undefined, { ref: false })]);
  revocations.checkKnown(access.lineage);
}

/** Calls `onRefusal` when the request's token is revoked, or can no longer be checked. Returns a function that stops that. */
export function watchToken(request: FastifyRequest, onRefusal: (error: Error) => void): () => void {
  if (!granted.has(request)) return () => undefined;
  const timer = setInterval(() => void checkNotRevoked(request).catch(onRefusal), WATCH_MS);
  return () => clearInterval(timer);
}

/** Runs a long poll, and throws in place of its answer as soon as the request's token is revoked. */
export async function untilRevoked<Answer>(
  request: FastifyRequest,
  wait: (signal: AbortSignal) => Promise<Answer>,
): Promise<Answer> {
  const ended = new AbortController();
  let stopWatching = (): void => undefined;
  const refused = new Promise<never>((_, reject) => (stopWatching = watchToken(request, reject)));
  try {
    const answer = await Promise.race([wait(ended.signal), refused]);
    await checkNotRevoked(request);
    return answer;
  } finally {
    stopWatching();
    ended.abort();
  }
}

function tokenIn({ headers: { authorization } }: FastifyRequest): string {
  const token = /^Bearer +(\S+) *$/i.exec(authorization ?? '')?.[1];
  if (token !== undefined) return token;
  throw new Problem(
    'unauthenticated',
    'Send a token, as "Authorization: Bearer TOKEN". The command takes it from ANABRANCH_TOKEN, and "anabranch token create" makes one.',
  );
}

function limiterOf(perSecond: number): (actor: string, reply: FastifyReply) => Promise<void> {
  const limiter = new RateLimiterMemory({
    points: perSecond * WINDOW_SECONDS,
    duration: WINDOW_SECONDS,
  });
  return async (actor, reply) => {
    try {
      await limiter.consume(actor);
    } catch (refusal) {
      if (!(refusal instanceof RateLimiterRes)) throw refusal;
      const retryAfter = Math.max(1, Math.ceil(refusal.msBeforeNext / 1000));
      void reply.header('retry-after', retryAfter);
      throw new Problem(
        'rate_limited',
        `${quote(actor)} is sending more than ${perSecond} requests a second. Nothing was done: try again in ${retryAfter} s.`,
        { retryAfter },
      );
    }
  };
}

/** Adds a hook that checks the token before the body is read, for every URL except the open routes. */
export function authenticate(
  fastify: FastifyInstance,
  tokens: TokenSettings,
  revocations: Revocations,
  { isServer, requestsPerSecond }: { isServer: boolean; requestsPerSecond: number | null },
): void {
  const verifier = new TokenVerifier(tokens);
  const limit = isServer && requestsPerSecond !== null && limiterOf(requestsPerSecond);
  fastify.addHook('onRequest', async (request, reply) => {
    if (OPEN_ROUTES.test(request.routeOptions.url ?? '')) return;
    // The command line has direct access to the stores, so there a token is optional, and only identifies the actor.
    if (!isServer && request.headers.authorization === undefined) return;
    const access = await verifier.verify(tokenIn(request));
    granted.set(request, { access, revocations });
    await checkNotRevoked(request);
    // Minted tokens count against their first minter, who could otherwise get a new allowance with each new name.
    if (limit) await limit(access.actor.mintedBy?.[0] ?? access.actor.id, reply);
  });
  // A caller can hold a request's body back until after its token has been revoked.
  fastify.addHook('preHandler', async (request) => {
    if (request.body !== undefined) await checkNotRevoked(request);
  });
}
