// All that is exported here is public, and stays.

export type { ClaudeConversation } from './conversation.js';
export { ClaudeSessionStore, type ClaudeSessionStoreOptions } from './store.js';
