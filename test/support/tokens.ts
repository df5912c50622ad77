import { SignJWT } from 'jose';

export const SECRET = 'a secret of thirty-two bytes, or more';

export const ALL_SCOPES = ['read', 'write', 'approve', 'admin', 'monitor'];

/** Signs a token as the manual tells an identity provider to, without using the product's own code. */
export function token(claims = {}, { key = Buffer.from(SECRET), ...header } = {}) {
  const exp = Math.floor(Date.now() / 1000) + 3600;
  const usual = { iss: 'anabranch', aud: 'anabranch', sub: 'root', exp };
  return new SignJWT({ ...usual, scope: ALL_SCOPES.join(' '), session: '*', ...claims })
    .setProtectedHeader({ alg: 'HS256', ...header })
    .sign(key);
}

/** Has the server mint a token. Returns its answer, and an `api` that sends the new token. */
export async function mint(minter, request = {}) {
  const { status, json, text } = await minter.send('POST', '/v1/tokens', request);
  if (status !== 200) throw new Error(`Refused with ${status}: ${text}`);
  return { ...json, api: minter.with(json.token) };
}
