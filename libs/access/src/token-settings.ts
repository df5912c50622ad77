import { IsByteLength, IsNotEmpty, IsOptional, ValidateBy } from 'class-validator';
import { badSetting, isWebAddress, mustBe, readSettings } from '#contract';
import type { TokenSettings } from './tokens.js';

/** RFC 7518 requires an HS256 secret to be this long, because whoever has one token can test guesses offline. */
const LEAST_SECRET_BYTES = 32;
const OWN_NAME = 'anabranch';

export class GivenTokenSettings {
  @IsOptional()
  @IsByteLength(LEAST_SECRET_BYTES, undefined, {
    message: `at least ${LEAST_SECRET_BYTES} bytes. Make one with: openssl rand -hex 32`,
  })
  authSecret?: string;

  @IsOptional()
  @ValidateBy(mustBe(isWebAddress, {}), {
    message: 'like https://id.example.com/keys, without a user name or password',
  })
  authJwksUrl?: string;

  @IsOptional() @IsNotEmpty({ message: 'a name that is not empty' }) authIssuer?: string;
  @IsOptional() @IsNotEmpty({ message: 'a name that is not empty' }) authAudience?: string;
}

/** Returns undefined if no authentication is configured. */
export function tokenSettings(given: GivenTokenSettings): TokenSettings | undefined {
  const { authSecret, authJwksUrl, authIssuer, authAudience } = readSettings(
    GivenTokenSettings,
    given,
  );
  if (authSecret === undefined && authJwksUrl === undefined) {
    if ((authIssuer ?? authAudience) === undefined) return undefined;
    throw badSetting(
      'authIssuer',
      'and ANABRANCH_AUTH_AUDIENCE need ANABRANCH_AUTH_JWKS_URL or ANABRANCH_AUTH_SECRET',
    );
  }
  if (authJwksUrl !== undefined && authIssuer === undefined)
    throw badSetting(
      'authJwksUrl',
      'needs ANABRANCH_AUTH_ISSUER: the "iss" of the provider\'s tokens',
    );
  return {
    secret: authSecret === undefined ? undefined : Buffer.from(authSecret),
    jwksUrl: authJwksUrl === undefined ? undefined : new URL(authJwksUrl),
    issuer: authIssuer ?? OWN_NAME,
    audience: authAudience ?? OWN_NAME,
  };
}
