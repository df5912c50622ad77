import type { BodyDigest, BodyIndex } from '../events/common.js';
import type { SessionEvent } from '../events/session-event.js';
import { required } from './problem.js';

/** A JSON text on its way into the log. */
export interface Body extends BodyDigest {
  readonly content: Uint8Array;
}

/** Where a stored body lies. The aggregate holds these, never the bodies. */
export interface BodyRef {
  readonly revision: number;
  readonly offset: number;
  readonly bytes: number;
  /** The first 28 bits of its digest. */
  readonly check: number;
}

const checkOf = (sha256: string): number => parseInt(sha256.slice(0, 7), 16);

export const isBodyOf = (ref: BodyRef, { bytes, sha256 }: BodyDigest): boolean =>
  ref.bytes === bytes && ref.check === checkOf(sha256);

/** An event's bodies are stored end to end, in order. */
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

/** With the digest, because a session may be deleted and written again between two tries. */
export const bodyKey = ({ revision, offset, check }: BodyRef): string =>
  `${revision}.${offset}.${check}`;

export const optionalBody = (
  event: SessionEvent,
  at: BodyIndex | undefined,
): BodyRef | undefined => (at === undefined ? undefined : locateBodies(event)(at));
