// A body's digest is in the hash chain for good. Without a salt that is erased with the body, the digest would let anyone
// who knows the rest of a message confirm a guess of the erased part.

import { hash, randomUUID } from 'node:crypto';
import { locateBodies, type Body, type BodyRef, type SessionEvent } from '#domain';

export const SALT_BYTES = 16;

/** The schema version from which events have salts and annexes. */
const FIRST_SALTED_VERSION = 5;

export const isSalted = ({ v }: { v: number }): boolean => v >= FIRST_SALTED_VERSION;

/** Returns random hex digits. `randomUUID` draws its bytes from a pool, which is much faster than asking for each salt. */
export const newSalt = (): string => randomUUID().replaceAll('-', '');

export function bodyOf(json: string): Body {
  const salt = newSalt();
  const salted = Buffer.allocUnsafe(salt.length + Buffer.byteLength(json));
  salted.write(json, salted.write(salt));
  const content = salted.subarray(salt.length);
  return { sha256: hash('sha256', salted), bytes: content.length, content, salt };
}

/** An event's payload is its bodies end to end, and then their salts. */
export const payloadOf = (bodies: readonly Pick<Body, 'content' | 'salt'>[]): Buffer =>
  Buffer.concat([
    ...bodies.map(({ content }) => content),
    Buffer.from(bodies.map(({ salt }) => salt).join(''), 'hex'),
  ]);

/** The locations of one body and its salt in a payload. */
export interface StoredBody {
  readonly ref: BodyRef;
  /** Undefined in an event of storage format 1. */
  readonly salt: BodyRef | undefined;
}

export function storedBodiesOf(event: SessionEvent & { v: number }): StoredBody[] {
  const { revision, bodies = [] } = event;
  const locate = locateBodies(event);
  const end = bodies.reduce((sum, { bytes }) => sum + bytes, 0);
  return bodies.map((_, index) => ({
    ref: locate(index),
    salt: isSalted(event)
      ? { revision, offset: end + index * SALT_BYTES, bytes: SALT_BYTES, check: 0 }
      : undefined,
  }));
}

/** Whether a body has been overwritten with zeros, which JSON text never has. A large one may be half way through that. */
export const isZeroed = (body: Uint8Array): boolean => body[0] === 0 || body.at(-1) === 0;

export const isZeroedSalt = (salt: Uint8Array): boolean => salt.every((byte) => byte === 0);
