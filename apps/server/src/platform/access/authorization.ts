import { checkReach, checkScope, type Scope } from '#access';
import { outOfReach, Problem, quote } from '#domain';
import type { FastifyRequest } from 'fastify';
import { fieldsOf } from '../http/fields.js';
import { accessOf } from './authentication.js';

/** What a route asks of a token. Whatever it does not say is refused. */
export interface Needs {
  /** Any one of these. None, on a route that takes no token. */
  readonly scopes: readonly Scope[];
  /** It lists across sessions, and leaves out what is beyond the token. Otherwise the token must reach its session or, if it has none, all. */
  readonly filters?: true;
  /** It shows and changes nothing beyond one branch when its token is confined to one. */
  readonly confines?: true;
}

export const READ: Needs = { scopes: ['read'] };
export const WRITE: Needs = { scopes: ['write'] };
export const READ_BRANCH: Needs = { ...READ, confines: true };
export const WRITE_BRANCH: Needs = { ...WRITE, confines: true };
export const LIST: Needs = { ...READ_BRANCH, filters: true };
export const MONITOR: Needs = { scopes: ['monitor', 'read'] };
export const NO_TOKEN: Needs = { scopes: [] };

export function authorize(request: FastifyRequest, { scopes, filters, confines }: Needs): void {
  const access = accessOf(request);
  if (!access) return;
  checkScope(access, ...scopes);
  if (!filters) checkReach(access, (request.params as { key?: string }).key);
  if (!confines) checkWholeSession(request);
}

/** For what only some requests of a route need. */
export function checkHasScope(request: FastifyRequest, scope: Scope): void {
  const access = accessOf(request);
  if (access) checkScope(access, scope);
}

export const hasScope = (request: FastifyRequest, scope: Scope): boolean =>
  accessOf(request)?.scopes.has(scope) ?? true;

export function checkWholeSession(request: FastifyRequest): void {
  const branch = accessOf(request)?.branch;
  if (branch === undefined) return;
  throw new Problem(
    'forbidden',
    `The token is for branch ${quote(branch)} alone. This needs one for the whole session.`,
  );
}

/** A confined write that names no branch is for the token's, whichever is active. */
export function aimAtOwnBranch(request: FastifyRequest, dto: { branch?: string }): void {
  const own = accessOf(request)?.branch;
  if (own === undefined || !fieldsOf(dto).has('branch')) return;
  if ((dto.branch ??= own) !== own) throw outOfReach(own);
}
