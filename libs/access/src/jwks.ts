import {
  createRemoteJWKSet,
  customFetch,
  errors,
  type FetchImplementation,
  type JWTVerifyGetKey,
} from 'jose';
import { Problem } from '#domain';

/** How long to wait after a failed fetch, so that a flood of tokens cannot overload a provider that is down. */
const COOLDOWN_MS = 3000;

const unavailable = (why: string): Problem =>
  new Problem(
    'unavailable',
    `The identity provider's keys cannot be fetched from ANABRANCH_AUTH_JWKS_URL (${why}), so the token cannot be checked. Try again.`,
  );

/** Looks up keys in an identity provider's JWKS. A failed fetch throws `unavailable`, as the token may be valid. */
export function remoteKeySet(url: URL): JWTVerifyGetKey {
  let last: { failure: Problem; at: number } | undefined;
  const fetchWithCooldown: FetchImplementation = async (address, options) => {
    if (last && Date.now() - last.at < COOLDOWN_MS) throw last.failure;
    const response = await fetch(address, options);
    if (response.status === 200) return response;
    await response.body?.cancel();
    throw unavailable(`status ${response.status}`);
  };
  const keys = createRemoteJWKSet(url, { [customFetch]: fetchWithCooldown });

  return async (header, token) => {
    try {
      return await keys(header, token);
    } catch (error) {
      const isTokenFault =
        error instanceof errors.JWKSNoMatchingKey ||
        error instanceof errors.JWKSMultipleMatchingKeys ||
        error instanceof errors.JOSENotSupported;
      if (isTokenFault || error === last?.failure) throw error;
      const { code, cause } = error as { code?: string; cause?: { code?: string } };
      const failure =
        error instanceof Problem ? error : unavailable(cause?.code ?? code ?? 'no key set');
      last = { failure, at: Date.now() };
      throw failure;
    }
  };
}
