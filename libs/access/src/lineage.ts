// A token that was minted from another carries that token's lineage, so no list of tokens has to be stored.

import { hash, randomUUID } from 'node:crypto';
import type { Actor } from '#domain';

/** What identifies one token to a revocation. */
export interface TokenIdentity {
  readonly id: string;
  /** The token's subject. */
  readonly actor: string;
  /** In milliseconds. Undefined if the token does not say. */
  readonly issuedAt: number | undefined;
}

/** A token, and the tokens that it was minted from, the first minter's first. */
export interface Lineage {
  readonly token: TokenIdentity;
  readonly minters: readonly TokenIdentity[];
}

/** Every request's header holds the whole lineage, so it is kept short. */
export const MAX_MINTERS = 8;

export const tokensIn = ({ token, minters }: Lineage): TokenIdentity[] => [...minters, token];

/** A token that is minted under its minter's own name is the same actor, with less access. */
export function actorOf(lineage: Lineage): Actor {
  const mintedBy = tokensIn(lineage)
    .map(({ actor }) => actor)
    .filter((name, at, names) => name !== names[at - 1])
    .slice(0, -1);
  return { id: lineage.token.actor, verified: true, ...(mintedBy.length > 0 && { mintedBy }) };
}

const tagOf = ({ id }: TokenIdentity): string => hash('sha256', id).slice(0, 16);

/** Makes a token's id. It begins with a digest of each minter's id, so the id alone shows who may revoke the token. */
export const newTokenId = (minters: readonly TokenIdentity[]): string =>
  [...minters.map(tagOf), randomUUID()].join('.');

const MINTED_ID = new RegExp(
  `^([0-9a-f]{16}\\.){1,${MAX_MINTERS}}[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$`,
);

/** The id must have the form that `newTokenId` gives it. Otherwise any token could store any text as a revoked id. */
export const isMintedFrom = (id: string, minter: TokenIdentity): boolean =>
  MINTED_ID.test(id) && id.split('.').slice(0, -1).includes(tagOf(minter));

/** The id of a token without a `jti`. The signature is left out, because one signature can be written in several ways. */
export const derivedTokenId = (token: string): string =>
  `sha256:${hash('sha256', token.slice(0, token.lastIndexOf('.')))}`;
