import { sha256 } from './envelope.js';

export const SESSION_STREAMS = 'session-';

/** Keys are hashed, because a key can be any long text, and a stream name must be short and plain. */
const idOf = (key: string): string => sha256(key).slice(0, 32);

export const sessionStream = (key: string): string => SESSION_STREAMS + idOf(key);

/** `incarnation` counts the key's deletions. Each has its own stream, so that a purge cannot race with new writes. */
export const chunkStream = (key: string, incarnation: number): string =>
  `chunks-${idOf(key)}-${incarnation}`;

/** The stream that records which contexts were read trimmed. */
export const readsStream = (key: string, incarnation: number): string =>
  `reads-${idOf(key)}-${incarnation}`;
