import { Problem, type Actor, type KeyedRequest } from '#domain';
import { reachesAll, type Access } from './access.js';
import { isMintedFrom, tokensIn, type Lineage } from './lineage.js';

/** What to revoke: one token, or those that an actor has been issued so far. */
export type RevocationTarget =
  | {
      readonly id: string;
      readonly actor?: undefined;
      /** Set if the token is known to have expired by this time, so that the revocation need not be kept for ever. */
      readonly expiresAt?: string;
    }
  | { readonly id?: undefined; readonly actor: string; readonly expiresAt?: undefined };

/** This is a stored record, which later releases must be able to read. */
export type Revocation = RevocationTarget & {
  readonly by: Actor;
  readonly time: string;
  readonly request?: KeyedRequest;
};

/**
 * A revocation of an actor ends the tokens that were issued before this time. It is the start of the next second,
 * because a token's `iat` has whole seconds, and so cannot tell which of the two came first within one.
 */
export const cutoffOf = ({ time }: Revocation): number =>
  (Math.floor(Date.parse(time) / 1000) + 1) * 1000;

/** A request that began before its token expired has this long to send its body, and revocations are kept as long. */
const GRACE_MS = 3_600_000;

/** Whether a token that expires at this time is of no more use even to a request that is still open. */
export const isPastGrace = (expiresAt: number): boolean => expiresAt + GRACE_MS <= Date.now();

export const expiryOf = ({ expiresAt }: Revocation): number =>
  expiresAt === undefined ? Infinity : Date.parse(expiresAt);

/** Whether there is an earlier revocation of an id, and it is kept for at least as long as a later one would be. */
export const covers = (earlier: Revocation | undefined, later: Revocation): boolean =>
  earlier !== undefined && expiryOf(earlier) >= expiryOf(later);

export const mayRevokeAny = (access: Access): boolean =>
  access.scopes.has('admin') && reachesAll(access) && access.branch === undefined;

/** Whether the id is that of the caller's own token, or of one that was minted from it at any depth. */
export const isOwnToken = ({ lineage: { token } }: Access, id: string): boolean =>
  id === token.id || isMintedFrom(id, token);

/** The revocations in force. Checking a token costs two look-ups for each token in its lineage. */
export class RevokedTokens {
  private readonly byId = new Map<string, Revocation>();
  private readonly byActor = new Map<string, Revocation>();

  get size(): number {
    return this.byId.size;
  }

  add(revocation: Revocation): void {
    const { id, actor, time } = revocation;
    if (id !== undefined) {
      if (!covers(this.byId.get(id), revocation)) this.byId.set(id, revocation);
    }
    // The instances' clocks may differ, so the log's order is not always that of the times.
    else if (time > (this.byActor.get(actor)?.time ?? '')) this.byActor.set(actor, revocation);
  }

  forget(isNeedless: (revocation: Revocation) => boolean): void {
    for (const [id, revocation] of this.byId) if (isNeedless(revocation)) this.byId.delete(id);
  }

  /** Returns the error to refuse a token with, if it or a token that it was minted from is revoked. */
  refusalOf(lineage: Lineage): Problem | undefined {
    for (const token of tokensIn(lineage)) {
      const ofActor = this.byActor.get(token.actor);
      const isOlder = ofActor && (token.issuedAt ?? -Infinity) < cutoffOf(ofActor);
      const revocation = this.byId.get(token.id) ?? (isOlder ? ofActor : undefined);
      if (!revocation) continue;
      const what = token === lineage.token ? 'was' : 'was minted from one that was';
      const needsTime = revocation === ofActor && token.issuedAt === undefined;
      return new Problem(
        'unauthenticated',
        `The token ${what} revoked at ${revocation.time}. Get a new one${needsTime ? ', with the claim "iat"' : ''}.`,
      );
    }
    return undefined;
  }
}
