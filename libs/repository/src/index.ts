export { bodyOf, sha256 } from './envelope.js';
export { EventFeed, type FeedEvent } from './event-feed.js';
export type { StoredEvent } from './event-reader.js';
export type { Head } from './session-cache.js';
export { SessionRepository } from './session-repository.js';
export type { Commit, Executed } from './session-writer.js';
export { EMPTY_STATE } from './states.js';
export { sessionStream } from './streams.js';
export type { Verification } from './verify.js';
