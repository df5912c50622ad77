import { sha256 } from './envelope.js';

export const SESSION_STREAMS = 'session-';
export const CHUNK_STREAMS = 'chunks-';

/** Keys are hashed, because a key can be any long text, and a stream name must be short and plain. */
const idOf = (key: string): string => sha256(key).slice(0, 32);

export const sessionStream = (key: string): string => SESSION_STREAMS + idOf(key);

/** The stream for a session's oversized data. `incarnation` counts the key's deletions, so a purge cannot hit new writes. */
export const chunkStream = (key: string, incarnation: number): string =>
  `${CHUNK_STREAMS}${idOf(key)}-${incarnation}`;

/** The stream that records which reads of a session's context dropped old turns to fit a token limit. */
export const readsStream = (key: string, incarnation: number): string =>
  `reads-${idOf(key)}-${incarnation}`;
