import { createHash, type Hash } from 'node:crypto';
import { createParamDecorator } from '@nestjs/common';
import type { FastifyRequest } from 'fastify';
import { isPrintable, LIMITS, Problem, type Caller } from '#domain';
import { decodeUtf8 } from '#formats';
import { compact } from '#json';
import { accessOf } from '../access/authentication.js';
import { membersSent } from './request-reader.js';

/** What the caller believes about the branch, which a retry may have read afresh. */
const BELIEFS = ['ifVersion', 'ifEpoch', 'seen'];

function header({ headers }: FastifyRequest, name: string): string | undefined {
  const raw = headers[name.toLowerCase()];
  if (raw === undefined) return undefined;
  // Node hands over a header's bytes as Latin-1.
  const value = decodeUtf8(Buffer.from(String(raw), 'latin1'), `The ${name} header`);
  if (isPrintable(value, LIMITS.nameLength)) return value;
  throw new Problem(
    'invalid_request',
    `The ${name} header must be 1 to ${LIMITS.nameLength} characters without control characters.`,
  );
}

const sorted = <Value>(entries: Iterable<[string, Value]>): [string, Value][] =>
  [...entries]
    .filter(([name, value]) => !BELIEFS.includes(name) && value !== undefined)
    .sort(([a], [b]) => (a < b ? -1 : 1));

/**
 * What makes a retry the same request: all but its beliefs, its absent fields, their order and its
 * white space. Keys do not expire, so a change here would refuse the retries of every stored one.
 */
export function hashBeforeBody({ method, routeOptions, params, query }: FastifyRequest): Hash {
  const where = [
    method,
    routeOptions.url,
    sorted(Object.entries(params as object)),
    sorted(Object.entries(query as object)),
  ];
  return createHash('sha256').update(JSON.stringify(where));
}

function hashOf(request: FastifyRequest): Hash {
  const hash = hashBeforeBody(request);
  const fields = request.body as Record<string, unknown>;
  for (const [name, text] of sorted(membersSent(fields))) {
    if (text !== 'null' || fields[name] === null) hash.update(`\n${name}:${compact(text)}`);
  }
  return hash;
}

/** `ofUpload` is for a body that is a file: `hashBeforeBody`, once it has taken in the file. */
export function callerOf(request: FastifyRequest, ofUpload?: Hash): Caller {
  const key = header(request, 'Idempotency-Key');
  const digest = (): string =>
    (ofUpload ?? hashOf(request)).digest().subarray(0, 16).toString('base64url');
  const access = accessOf(request);
  return {
    actor: access?.actor ?? {
      id: header(request, 'Anabranch-Actor') ?? 'anonymous',
      verified: false,
    },
    confinedTo: access?.branch,
    request: key === undefined ? undefined : { key, digest: digest() },
  };
}

export const WhoAsks = createParamDecorator((_: unknown, context) =>
  callerOf(context.switchToHttp().getRequest<FastifyRequest>()),
);
