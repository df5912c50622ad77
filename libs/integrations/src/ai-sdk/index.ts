// Everything exported here is public API, and must not be renamed or removed.

export type { LoadOptions, Saved, SaveOptions, StoreOptions, Version } from './message-store.js';
export { ModelMessageStore } from './model-message-store.js';
export { UIMessageStore } from './ui-message-store.js';
