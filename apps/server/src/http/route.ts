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
import { ApiBody, ApiConsumes, ApiHeader, ApiOperation, ApiResponse } from '@nestjs/swagger';
import type { FastifyRequest } from 'fastify';
import type { AnswerName } from '#api';
import { readBody, readQuery } from './request-reader.js';

export const SESSION = 'v1/sessions/:key';

interface RouteSpec {
  readonly summary: string;
  readonly query?: Type<object>;
  readonly body?: Type<object> | 'file';
  readonly answer: AnswerName | 'file';
}

const Spec = Reflector.createDecorator<RouteSpec>();
const METHODS = { GET: Get, POST: Post, PUT: Put, PATCH: Patch, DELETE: Delete };

const schemaOf = (name: AnswerName): { $ref: string } => ({ $ref: `#/components/schemas/${name}` });

/** Declares a route once, for the router, the validator and the OpenAPI document. */
export function Route(
  method: keyof typeof METHODS,
  path: string,
  spec: RouteSpec,
): MethodDecorator {
  const { summary, body, answer } = spec;
  const decorators = [
    METHODS[method](path),
    HttpCode(200),
    Spec(spec),
    ApiOperation({ summary }),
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
  if (method !== 'GET') {
    decorators.push(
      ApiHeader({ name: 'Idempotency-Key', required: false, description: 'Makes a retry safe.' }),
      ApiHeader({ name: 'Anabranch-Actor', required: false, description: 'Who is acting.' }),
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

/** Puts validated DTOs in place of the query and the body. What a route does not declare is refused. */
@Injectable()
export class RequestValidator implements CanActivate {
  constructor(private readonly reflector: Reflector) {}

  canActivate(context: ExecutionContext): boolean {
    const { query = Object, body = Object } = this.reflector.get(Spec, context.getHandler());
    const request = context.switchToHttp().getRequest<FastifyRequest>();
    request.query = readQuery(query, request);
    if (body !== 'file') request.body = readBody(body, request);
    return true;
  }
}
