import { Problem } from '#domain';
import type { TokenSettings } from './tokens.js';

/** What RFC 7518 asks of a key for HS256. Whoever has one token can try guesses at home. */
const LEAST_SECRET_BYTES = 32;
const OWN_NAME = 'anabranch';

/** As typed, in a flag or a variable. */
export interface GivenTokenSettings {
  readonly authSecret?: string;
  readonly authJwksUrl?: string;
  readonly authIssuer?: string;
  readonly authAudience?: string;
}

const wrong = (complaint: string): Problem =>
  new Problem('invalid_request', `ANABRANCH_${complaint}.`);

/** Undefined when there is no authentication. */
export function tokenSettings(given: GivenTokenSettings): TokenSettings | undefined {
  const { authSecret, authJwksUrl, authIssuer, authAudience } = given;
  if (authSecret === undefined && authJwksUrl === undefined) {
    if ((authIssuer ?? authAudience) === undefined) return undefined;
    throw wrong(
      'AUTH_ISSUER and ANABRANCH_AUTH_AUDIENCE need ANABRANCH_AUTH_JWKS_URL or ANABRANCH_AUTH_SECRET',
    );
  }
  const secret = authSecret === undefined ? undefined : Buffer.from(authSecret);
  if (secret && secret.length < LEAST_SECRET_BYTES)
    throw wrong(
      `AUTH_SECRET must be at least ${LEAST_SECRET_BYTES} bytes. Make one with: openssl rand -hex 32`,
    );
  if (authIssuer === '' || authAudience === '')
    throw wrong('AUTH_ISSUER and ANABRANCH_AUTH_AUDIENCE must not be empty');
  if (authJwksUrl !== undefined && authIssuer === undefined)
    throw wrong('AUTH_JWKS_URL needs ANABRANCH_AUTH_ISSUER: the "iss" of the provider\'s tokens');
  return {
    secret,
    jwksUrl: authJwksUrl === undefined ? undefined : webAddress(authJwksUrl),
    issuer: authIssuer ?? OWN_NAME,
    audience: authAudience ?? OWN_NAME,
  };
}

function webAddress(text: string): URL {
  const url = URL.canParse(text) ? new URL(text) : undefined;
  if (url && /^https?:$/.test(url.protocol) && !url.username && !url.password) return url;
  throw wrong(
    'AUTH_JWKS_URL must be like https://id.example.com/keys, without a user name or password',
  );
}
