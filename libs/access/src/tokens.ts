import { errors, jwtVerify, SignJWT, type JWTPayload, type JWTVerifyGetKey } from 'jose';
import { LRUCache } from 'lru-cache';
import { isPrintable, LIMITS, Problem } from '#domain';
import { keyRangeOf, type Access, type Scope } from './access.js';
import { remoteKeySet } from './jwks.js';
import { actorOf, derivedTokenId, MAX_MINTERS, newTokenId, type TokenIdentity } from './lineage.js';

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
  readonly session: string | undefined;
  readonly branch?: string;
  readonly expiresAt: Date;
  /** The tokens that it is minted from, the first minter's first. */
  readonly minters?: readonly TokenIdentity[];
}

export async function signToken(
  { actor, scopes, session, branch, expiresAt, minters }: NewToken,
  { secret, issuer, audience }: TokenSettings & { secret: Uint8Array },
): Promise<{ token: string; id: string }> {
  const id = newTokenId(minters ?? []);
  const claims = { scope: scopes.join(' '), session, branch, minters: minters?.map(claimsAbout) };
  const token = await new SignJWT(claims)
    .setProtectedHeader({ alg: 'HS256', typ: 'JWT' })
    .setSubject(actor)
    .setIssuer(issuer)
    .setAudience(audience)
    .setJti(id)
    .setIssuedAt()
    .setExpirationTime(expiresAt)
    .sign(secret);
  return { token, id };
}

const claimsAbout = ({ id, actor, issuedAt }: TokenIdentity): JWTPayload => ({
  jti: id,
  sub: actor,
  iat: issuedAt && issuedAt / 1000,
});

/** A JWT begins with a JSON object in base64url. */
export const looksLikeToken = (text: string): boolean => /^ey[\w-]{10,}\.ey[\w-]+\./.test(text);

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
    if (!access) this.verified.set(token, (access = accessIn(await this.claimsOf(token), token)));
    if (access.expiresAt <= Date.now()) throw expired();
    return access;
  }

  /** Like `verify`, but also accepts a token that has expired or is not valid yet. It must never be used to grant access. */
  async identify(token: string): Promise<Pick<Access, 'lineage' | 'expiresAt'>> {
    return accessIn(await this.claimsOf(token, Number.MAX_SAFE_INTEGER), token);
  }

  private async claimsOf(
    token: string,
    clockTolerance = CLOCK_TOLERANCE_SECONDS,
  ): Promise<JWTPayload> {
    const { issuer, audience } = this.settings;
    const expected = { issuer, audience, requiredClaims: ['sub', 'exp'] };
    try {
      return (await jwtVerify(token, this.keyFor, { ...expected, clockTolerance })).payload;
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

/** The last time that a `Date` can hold. */
const LAST_TIME_MS = 8.64e15;

const isShortText = (claim: unknown): claim is string =>
  typeof claim === 'string' && isPrintable(claim, LIMITS.nameLength);

function identityIn({ jti, sub, iat }: JWTPayload, otherId: () => string): TokenIdentity {
  if (!isShortText(sub))
    throw refused(
      `needs a "sub" of 1 to ${LIMITS.nameLength} characters without control characters`,
    );
  const issuedAt = typeof iat === 'number' ? iat * 1000 : undefined;
  return { id: isShortText(jti) ? jti : otherId(), actor: sub, issuedAt };
}

function mintersIn({ minters = [] }: JWTPayload): TokenIdentity[] {
  const malformed = (): never => {
    throw refused('has a claim "minters" that is not as this server writes it');
  };
  if (!Array.isArray(minters) || minters.length > MAX_MINTERS) return malformed();
  return minters.map((one: JWTPayload | null) => identityIn(one ?? {}, malformed));
}

function accessIn(claims: JWTPayload, text: string): Access {
  const { exp = 0, scope, scp, session, branch } = claims;
  const token = identityIn(claims, () => derivedTokenId(text));
  const lineage = { token, minters: mintersIn(claims) };
  // Ignoring a malformed claim could give the token more access than its issuer meant.
  if (!isTextIfPresent(session) || !isTextIfPresent(branch))
    throw refused('has a claim "session" or "branch" that is not a string');
  const scopes = [scope ?? scp].flat().filter((words) => typeof words === 'string');
  return {
    actor: actorOf(lineage),
    scopes: new Set(scopes.flatMap((words) => words.split(' '))),
    sessions: session === undefined ? undefined : keyRangeOf(session),
    branch,
    expiresAt: Math.min(exp * 1000, LAST_TIME_MS),
    lineage,
  };
}

const isTextIfPresent = (claim: unknown): claim is string | undefined =>
  claim === undefined || typeof claim === 'string';
