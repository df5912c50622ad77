import type { FastifyInstance, FastifyReply, FastifyRequest } from 'fastify';
import { RateLimiterMemory, RateLimiterRes } from 'rate-limiter-flexible';
import { TokenVerifier, type Access, type TokenSettings } from '#access';
import { Problem, quote } from '#domain';

/** The limit is an average over this long, so that a burst passes. */
const WINDOW_SECONDS = 10;

/** By route, not by URL, so that no spelling of a path can pass for one of these. */
const OPEN_ROUTES = /^\/(health|ready|openapi\.json|docs(\/.*)?|index\.html|assets\/.+)?$/;

const granted = new WeakMap<FastifyRequest, Access>();

/** Undefined where there is no authentication, and on the routes that need none. */
export const accessOf = (request: FastifyRequest): Access | undefined => granted.get(request);

/** How long the request's token is still valid. A long answer must end by then. */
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

/** Before a body is read, and for every route that is not named here, known or not. */
export function authenticate(
  fastify: FastifyInstance,
  tokens: TokenSettings,
  { isServer, requestsPerSecond }: { isServer: boolean; requestsPerSecond: number | null },
): void {
  const verifier = new TokenVerifier(tokens);
  const limit = isServer && requestsPerSecond !== null && limiterOf(requestsPerSecond);
  fastify.addHook('onRequest', async (request, reply) => {
    if (OPEN_ROUTES.test(request.routeOptions.url ?? '')) return;
    // A command without a server has the stores themselves, so a token only vouches for its actor.
    if (!isServer && request.headers.authorization === undefined) return;
    const access = await verifier.verify(tokenIn(request));
    granted.set(request, access);
    if (limit) await limit(access.actor.id, reply);
  });
}
