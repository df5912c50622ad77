// Everything exported here is public API, and must not be renamed or removed.

export type { ClaudeConversation } from './conversation.js';
export { ClaudeSessionStore, type ClaudeSessionStoreOptions } from './store.js';
