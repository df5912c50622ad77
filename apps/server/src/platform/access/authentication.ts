import type { FastifyInstance, FastifyReply, FastifyRequest } from 'fastify';
import { RateLimiterMemory, RateLimiterRes } from 'rate-limiter-flexible';
import { TokenVerifier, type Access, type TokenSettings } from '#access';
import { Problem, quote } from '#domain';

/** The rate limit is averaged over this many seconds, so that short bursts are allowed. */
const WINDOW_SECONDS = 10;

/** Routes that need no token. The route's template is matched, not the URL, so no odd spelling of a path gets through. */
const OPEN_ROUTES = /^\/(health|ready|openapi\.json|docs(\/.*)?|index\.html|assets\/.+)?$/;

const granted = new WeakMap<FastifyRequest, Access>();

/** Returns what the request's token allows. Undefined if authentication is off, or the route needs no token. */
export const accessOf = (request: FastifyRequest): Access | undefined => granted.get(request);

/** Returns how long the request's token stays valid. A stream or a long poll must end by then. */
export const msLeftFor = (request: FastifyRequest): number =>
  (accessOf(request)?.expiresAt ?? Infinity) - Date.now();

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
  { isServer, requestsPerSecond }: { isServer: boolean; requestsPerSecond: number | null },
): void {
  const verifier = new TokenVerifier(tokens);
  const limit = isServer && requestsPerSecond !== null && limiterOf(requestsPerSecond);
  fastify.addHook('onRequest', async (request, reply) => {
    if (OPEN_ROUTES.test(request.routeOptions.url ?? '')) return;
    // The command line has direct access to the stores, so there a token is optional, and only identifies the actor.
    if (!isServer && request.headers.authorization === undefined) return;
    const access = await verifier.verify(tokenIn(request));
    granted.set(request, access);
    if (limit) await limit(access.actor.id, reply);
  });
}
