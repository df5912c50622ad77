// Who the console acts as. A token is kept for one tab, and never goes into a URL.

export interface Identity {
  readonly token: string | undefined;
  readonly actor: string;
}

interface Claims {
  readonly sub?: unknown;
  readonly scope?: unknown;
  readonly scp?: unknown;
}

const TOKEN = 'anabranch.token';
const ACTOR = 'anabranch.actor';

export const storedIdentity = (): Identity => ({
  token: sessionStorage.getItem(TOKEN) ?? undefined,
  actor: localStorage.getItem(ACTOR) ?? 'console',
});

export function storeIdentity({ token, actor }: Identity): void {
  localStorage.setItem(ACTOR, actor);
  if (token === undefined) sessionStorage.removeItem(TOKEN);
  else sessionStorage.setItem(TOKEN, token);
}

/** Only to say who is signed in, and what is worth offering. The server does the checking. */
function claimsOf(token: string): Claims {
  try {
    const bytes = atob(token.split('.')[1]?.replaceAll('-', '+').replaceAll('_', '/') ?? '');
    const text = new TextDecoder().decode(Uint8Array.from(bytes, (byte) => byte.charCodeAt(0)));
    return (JSON.parse(text) as Claims | null) ?? {};
  } catch {
    return {};
  }
}

export const nameOf = ({ token, actor }: Identity): string =>
  token === undefined ? actor : String(claimsOf(token).sub);

export function hasScope({ token }: Identity, wanted: 'write' | 'approve'): boolean {
  if (token === undefined) return true;
  const { scope, scp } = claimsOf(token);
  return [scope ?? scp].flat().join(' ').split(' ').includes(wanted);
}
