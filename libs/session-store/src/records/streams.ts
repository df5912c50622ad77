import { sha256 } from './envelope.js';

export const SESSION_STREAMS = 'session-';

/** A key is any text, and long; a stream name has to be plain. */
const idOf = (key: string): string => sha256(key).slice(0, 32);

export const sessionStream = (key: string): string => SESSION_STREAMS + idOf(key);

/** Each life of a key has its own, so that deleting the old one cannot race with the new one. */
export const chunkStream = (key: string, life: number): string => `chunks-${idOf(key)}-${life}`;

/** Holds notes on which contexts were read trimmed. `life` counts the key's deletions. */
export const readsStream = (key: string, life: number): string => `reads-${idOf(key)}-${life}`;
