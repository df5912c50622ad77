import type { BodyDigest, BodyIndex } from '../events/common.js';
import type { BodyLocation } from '../events/erasures.js';
import type { SessionEvent } from '../events/session-event.js';
import { required } from './problem.js';

/** A JSON text that has not been stored yet. */
export interface Body extends BodyDigest {
  readonly content: Uint8Array;
  /** Random hex digits that are hashed with the content and erased with it, so that its digest cannot confirm a guess. */
  readonly salt: string;
}

/** The location of a stored body. The aggregate keeps only these references, never the content. */
export interface BodyRef extends BodyLocation {
  readonly bytes: number;
  /** The first 28 bits of the body's SHA-256 digest. */
  readonly check: number;
}

const checkOf = (sha256: string): number => parseInt(sha256.slice(0, 7), 16);

export const locationKey = ({ revision, offset }: BodyLocation): string => `${revision}.${offset}`;

export const isSameBody = (a: BodyRef, b: BodyRef | undefined): boolean =>
  a.revision === b?.revision && a.offset === b.offset;

/** Returns a lookup from a body's index to its location. An event's bodies are stored end to end, in order. */
export function locateBodies({ revision, bodies = [] }: SessionEvent): (at: BodyIndex) => BodyRef {
  let end = 0;
  const refs = bodies.map(({ bytes, sha256 }) => ({
    revision,
    offset: (end += bytes) - bytes,
    bytes,
    check: checkOf(sha256),
  }));
  return (index) => required(refs[index], 'body');
}

/** The cache key of a stored body. It has the checksum, as a session may be deleted and rewritten while a command retries. */
export const bodyKey = ({ revision, offset, check }: BodyRef): string =>
  `${revision}.${offset}.${check}`;

export const optionalBody = (
  event: SessionEvent,
  at: BodyIndex | undefined,
): BodyRef | undefined => (at === undefined ? undefined : locateBodies(event)(at));
