export { bodyOf, sha256 } from './envelope.js';
export { EventFeed, type FeedEvent } from './event-feed.js';
export type { StoredEvent } from './event-reader.js';
export { SessionRepository } from './session-repository.js';
export type { Executed } from './session-writer.js';
export { EMPTY_STATE } from './states.js';
export type { Verification } from './verify.js';
