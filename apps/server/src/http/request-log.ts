import { randomUUID } from 'node:crypto';
import type { IncomingMessage } from 'node:http';
import type { FastifyReply, FastifyRequest } from 'fastify';
import { describeFailure, logger } from '../logger.js';

const PROBES = new Set(['/health', '/ready', '/metrics']);

const failures = new WeakMap<FastifyRequest, unknown>();

/** A proxy's own id is kept, so that its log and this one can be joined. */
export function requestIdOf({ headers }: IncomingMessage): string {
  const given = headers['x-request-id'];
  return typeof given === 'string' && /^[\w.:-]{1,128}$/.test(given) ? given : randomUUID();
}

export function noteFailure(request: FastifyRequest, error: unknown): void {
  failures.set(request, error);
}

/** The route's pattern stands for the URL, which holds keys, names and refs. */
export function logRequest(
  request: FastifyRequest,
  { statusCode: status, elapsedTime }: FastifyReply,
): void {
  const route = request.routeOptions.url;
  const failure = failures.has(request) ? describeFailure(failures.get(request)) : undefined;
  let level: 'debug' | 'info' | 'warn' | 'error' = PROBES.has(route ?? '') ? 'debug' : 'info';
  if (status >= 500 && failure) level = failure.error === undefined ? 'warn' : 'error';
  const ms = Math.round(elapsedTime * 10) / 10;
  logger[level](
    { requestId: request.id, method: request.method, route, status, ms, ...failure },
    'request',
  );
}
