// How much a request's token lets it see, as arguments for controllers.

import { createParamDecorator, type ExecutionContext } from '@nestjs/common';
import type { FastifyRequest } from 'fastify';
import { ALL_SESSIONS, type KeyRange } from '#access';
import type { SessionReach } from '#session-store';
import { accessOf } from './authentication.js';

export interface ListReach {
  readonly sessions: KeyRange | undefined;
  readonly confinedTo: string | undefined;
}

const requestIn = (context: ExecutionContext): FastifyRequest =>
  context.switchToHttp().getRequest<FastifyRequest>();

export const Reached = createParamDecorator((_: unknown, context): SessionReach => {
  const request = requestIn(context);
  return { key: (request.params as { key: string }).key, confinedTo: accessOf(request)?.branch };
});

export const Listed = createParamDecorator((_: unknown, context): ListReach => {
  const access = accessOf(requestIn(context));
  return { sessions: access ? access.sessions : ALL_SESSIONS, confinedTo: access?.branch };
});

/** How long an answer may be held back, or go on. */
export const msLeftFor = (request: FastifyRequest): number =>
  (accessOf(request)?.expiresAt ?? Infinity) - Date.now();
