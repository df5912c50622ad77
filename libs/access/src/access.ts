import { Problem, quote, type Actor } from '#domain';

/** None implies another. */
export const SCOPES = ['read', 'write', 'approve', 'admin', 'monitor'] as const;
export type Scope = (typeof SCOPES)[number];

/** Some sessions: the one whose key is `start`, or all whose keys begin with it. */
export interface KeyRange {
  readonly start: string;
  readonly isExact: boolean;
}

/** What a verified token allows. */
export interface Access {
  readonly actor: Actor;
  readonly scopes: ReadonlySet<string>;
  readonly sessions: KeyRange | undefined;
  /** If it reaches only this branch of each. */
  readonly branch: string | undefined;
  readonly expiresAt: number;
}

export const ALL_SESSIONS: KeyRange = { start: '', isExact: false };

/** `KEY`, or `PREFIX*`. */
export const keyRangeOf = (pattern: string): KeyRange =>
  pattern.endsWith('*')
    ? { start: pattern.slice(0, -1), isExact: false }
    : { start: pattern, isExact: true };

export const includes = ({ start, isExact }: KeyRange, key: string): boolean =>
  isExact ? key === start : key.startsWith(start);

/** The part of a range whose keys begin with a prefix, if there is any. */
export function narrowed(range: KeyRange | undefined, prefix = ''): KeyRange | undefined {
  if (range?.start.startsWith(prefix)) return range;
  return range && !range.isExact && prefix.startsWith(range.start)
    ? { start: prefix, isExact: false }
    : undefined;
}

export function checkScope({ scopes }: Access, ...anyOf: readonly Scope[]): void {
  if (anyOf.some((scope) => scopes.has(scope))) return;
  throw new Problem(
    'forbidden',
    `This needs a token with the scope ${anyOf.map((scope) => `"${scope}"`).join(' or ')}.`,
  );
}

/** `key` is absent for what concerns the whole server. */
export function checkReach({ sessions }: Access, key: string | undefined): void {
  if (!sessions) {
    throw new Problem(
      'forbidden',
      'The token reaches no session. It needs the claim "session": a key, a prefix and "*", or "*" for all.',
    );
  }
  const isAll = sessions.start === '' && !sessions.isExact;
  if (key === undefined ? isAll : includes(sessions, key)) return;
  const has = quote(sessions.start + (sessions.isExact ? '' : '*'));
  const wanted = key === undefined ? 'all sessions ("*")' : quote(key);
  throw new Problem('forbidden', `The token is for ${has}. This needs one for ${wanted}.`);
}
