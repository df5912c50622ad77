// The user that the console acts as. A token is stored only for the current tab, and never put into a URL.

import { writeStorage, readStorage } from '../ui/storage.js';

export interface Identity {
  readonly token: string | undefined;
  readonly actor: string;
}

interface Claims {
  readonly sub?: unknown;
  readonly scope?: unknown;
  readonly scp?: unknown;
  readonly branch?: unknown;
}

export const storedIdentity = (): Identity => ({
  token: readStorage('sessionStorage', 'token'),
  actor: readStorage('localStorage', 'actor') ?? 'console',
});

export function storeIdentity({ token, actor }: Identity): void {
  writeStorage('localStorage', 'actor', actor);
  writeStorage('sessionStorage', 'token', token);
}

/** Decodes a token without verifying it. The claims only decide what to display; the server enforces them. */
function claimsOf(token: string): Claims {
  try {
    const bytes = atob(token.split('.')[1]?.replaceAll('-', '+').replaceAll('_', '/') ?? '');
    const text = new TextDecoder().decode(Uint8Array.from(bytes, (byte) => byte.charCodeAt(0)));
    return (JSON.parse(text) as Claims | null) ?? {};
  } catch {
    return {};
  }
}

export function nameOf({ token, actor }: Identity): string {
  const name = token === undefined ? actor : claimsOf(token).sub;
  return typeof name === 'string' ? name : '';
}

export const isBranchScoped = ({ token }: Identity): boolean =>
  token !== undefined && claimsOf(token).branch !== undefined;

export function hasScope({ token }: Identity, wanted: 'write' | 'approve'): boolean {
  if (token === undefined) return true;
  const { scope, scp } = claimsOf(token);
  return [scope ?? scp].flat().join(' ').split(' ').includes(wanted);
}
