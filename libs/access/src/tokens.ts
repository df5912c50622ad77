import { randomUUID } from 'node:crypto';
import { errors, jwtVerify, SignJWT, type JWTPayload, type JWTVerifyGetKey } from 'jose';
import { LRUCache } from 'lru-cache';
import { isPrintable, LIMITS, Problem } from '#domain';
import { keyRangeOf, type Access, type Scope } from './access.js';
import { remoteKeySet } from './jwks.js';

export interface TokenSettings {
  readonly secret?: Uint8Array;
  readonly jwksUrl?: URL;
  readonly issuer: string;
  readonly audience: string;
}

export interface NewToken {
  readonly actor: string;
  readonly scopes: readonly Scope[];
  /** The sessions that the token covers: an exact `KEY` or a `PREFIX*`. */
  readonly session: string;
  readonly branch?: string;
  readonly expiresAt: Date;
}

export function signToken(
  { actor, scopes, session, branch, expiresAt }: NewToken,
  { secret, issuer, audience }: TokenSettings & { secret: Uint8Array },
): Promise<string> {
  return new SignJWT({ scope: scopes.join(' '), session, branch })
    .setProtectedHeader({ alg: 'HS256', typ: 'JWT' })
    .setSubject(actor)
    .setIssuer(issuer)
    .setAudience(audience)
    .setJti(randomUUID())
    .setIssuedAt()
    .setExpirationTime(expiresAt)
    .sign(secret);
}

/** Allows for an issuer whose clock is ahead of ours. `verify` checks the expiry again without this tolerance. */
const CLOCK_TOLERANCE_SECONDS = 60;
/** Verified tokens are cached, because checking a signature takes longer than many read requests do. */
const CACHE_TTL_MS = 60_000;

const refused = (why: string): Problem => new Problem('unauthenticated', `The token ${why}.`);
const expired = (): Problem => refused('has expired. Get a new one');

export class TokenVerifier {
  private readonly verified = new LRUCache<string, Access>({
    maxSize: 16 * 2 ** 20,
    sizeCalculation: (_, token) => 2 * token.length + 500,
    ttl: CACHE_TTL_MS,
  });
  private readonly remoteKeys: JWTVerifyGetKey | undefined;

  constructor(private readonly settings: TokenSettings) {
    this.remoteKeys = settings.jwksUrl && remoteKeySet(settings.jwksUrl);
  }

  async verify(token: string): Promise<Access> {
    let access = this.verified.get(token);
    if (!access) this.verified.set(token, (access = accessIn(await this.claimsOf(token))));
    if (access.expiresAt <= Date.now()) throw expired();
    return access;
  }

  private async claimsOf(token: string): Promise<JWTPayload> {
    const { issuer, audience } = this.settings;
    const expected = { issuer, audience, requiredClaims: ['sub', 'exp'] };
    try {
      const options = { ...expected, clockTolerance: CLOCK_TOLERANCE_SECONDS };
      return (await jwtVerify(token, this.keyFor, options)).payload;
    } catch (error) {
      if (error instanceof Problem) throw error;
      if (error instanceof errors.JWTExpired) throw expired();
      if (error instanceof errors.JWTClaimValidationFailed)
        throw refused(`has a claim "${error.claim}" that is missing, or not one this server takes`);
      throw refused('is not a JWT that is signed with a key of this server');
    }
  }

  /** Uses the secret only for HS256, and never a public key as a secret, which prevents algorithm confusion. */
  private readonly keyFor: JWTVerifyGetKey = (header, token) => {
    const { secret } = this.settings;
    if (header.alg === 'HS256' && secret) return secret;
    if (!this.remoteKeys) throw new errors.JOSEAlgNotAllowed();
    return this.remoteKeys(header, token);
  };
}

function accessIn({ sub, exp = 0, scope, scp, session, branch }: JWTPayload): Access {
  if (typeof sub !== 'string' || !isPrintable(sub, LIMITS.nameLength))
    throw refused(
      `needs a "sub" of 1 to ${LIMITS.nameLength} characters without control characters`,
    );
  // Ignoring a malformed claim could give the token more access than its issuer meant.
  if (!isTextIfPresent(session) || !isTextIfPresent(branch))
    throw refused('has a claim "session" or "branch" that is not a string');
  const scopes = [scope ?? scp].flat().filter((words) => typeof words === 'string');
  return {
    actor: { id: sub, verified: true },
    scopes: new Set(scopes.flatMap((words) => words.split(' '))),
    sessions: session === undefined ? undefined : keyRangeOf(session),
    branch,
    expiresAt: exp * 1000,
  };
}

const isTextIfPresent = (claim: unknown): claim is string | undefined =>
  claim === undefined || typeof claim === 'string';
