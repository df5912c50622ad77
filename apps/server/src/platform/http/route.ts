import {
  applyDecorators,
  Delete,
  Get,
  HttpCode,
  Injectable,
  Patch,
  Post,
  Put,
  type CanActivate,
  type ExecutionContext,
  type Type,
} from '@nestjs/common';
import { Reflector } from '@nestjs/core';
import {
  ApiBearerAuth,
  ApiBody,
  ApiConsumes,
  ApiHeader,
  ApiOperation,
  ApiResponse,
} from '@nestjs/swagger';
import type { FastifyRequest } from 'fastify';
import type { AnswerName } from '#contract';
import { aimAtOwnBranch, authorize, type Needs } from '../access/authorization.js';
import { readBody, readQuery } from './request-reader.js';

export const SESSION = 'v1/sessions/:key';

interface RouteSpec {
  readonly summary: string;
  readonly needs: Needs;
  readonly query?: Type<object>;
  readonly body?: Type<object> | 'file';
  readonly answer: AnswerName | 'file';
}

const Spec = Reflector.createDecorator<RouteSpec>();
const METHODS = { GET: Get, POST: Post, PUT: Put, PATCH: Patch, DELETE: Delete };

const schemaOf = (name: AnswerName): { $ref: string } => ({ $ref: `#/components/schemas/${name}` });

function describe({ scopes, confines }: Needs): string {
  if (scopes.length === 0) return 'Needs no token.';
  const which = confines ? '' : ', from a token that is not confined to a branch';
  return `Needs the scope ${scopes.map((scope) => `\`${scope}\``).join(' or ')}${which}.`;
}

/** Declares a route once, for the router, the guard and the OpenAPI document. */
export function Route(
  method: keyof typeof METHODS,
  path: string,
  spec: RouteSpec,
): MethodDecorator {
  const { summary, needs, body, answer } = spec;
  const decorators = [
    METHODS[method](path),
    HttpCode(200),
    Spec(spec),
    ApiOperation({ summary, description: describe(needs) }),
    ApiResponse({
      status: 200,
      description: 'Done.',
      schema: answer === 'file' ? {} : schemaOf(answer),
    }),
    ApiResponse({
      status: 'default',
      description: 'An RFC 9457 problem. Its `code` is stable, and its `detail` says what to do.',
      content: { 'application/problem+json': { schema: schemaOf('Problem') } },
    }),
  ];
  if (needs.scopes.length > 0) decorators.push(ApiBearerAuth());
  if (method !== 'GET') {
    decorators.push(
      ApiHeader({ name: 'Idempotency-Key', required: false, description: 'Makes a retry safe.' }),
      ApiHeader({
        name: 'Anabranch-Actor',
        required: false,
        description: 'Who is acting, where there are no tokens.',
      }),
    );
  }
  if (body === 'file') {
    decorators.push(
      ApiConsumes('application/octet-stream'),
      ApiBody({ schema: { type: 'string', format: 'binary' } }),
    );
  } else if (body) {
    decorators.push(ApiBody({ type: body, required: false }));
  }
  return applyDecorators(...decorators);
}

/** Checks the token, and puts validated DTOs in place of the query and the body. What a route does not declare is refused. */
@Injectable()
export class RequestGuard implements CanActivate {
  constructor(private readonly reflector: Reflector) {}

  canActivate(context: ExecutionContext): boolean {
    const { needs, query = Object, body = Object } = this.reflector.get(Spec, context.getHandler());
    const request = context.switchToHttp().getRequest<FastifyRequest>();
    authorize(request, needs);
    request.query = readQuery(query, request);
    if (body !== 'file') request.body = readBody(body, request);
    if (request.method !== 'GET' && request.method !== 'HEAD')
      aimAtOwnBranch(request, (body === 'file' ? request.query : request.body) as object);
    return true;
  }
}
