import {
  createRemoteJWKSet,
  customFetch,
  errors,
  type FetchImplementation,
  type JWTVerifyGetKey,
} from 'jose';
import { Problem } from '#domain';

/** Anybody can send a token, and must not be able to make this server hammer a provider that is in trouble. */
const COOLDOWN_MS = 3000;

const unavailable = (why: string): Problem =>
  new Problem(
    'unavailable',
    `The identity provider's keys cannot be fetched from ANABRANCH_AUTH_JWKS_URL (${why}), so the token cannot be checked. Try again.`,
  );

/** An identity provider's keys. A failure to fetch them is the server's, and not the token's. */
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
