// All that is exported here is public, and stays.

export type { LoadOptions, Saved, SaveOptions, StoreOptions, Version } from './message-store.js';
export { ModelMessageStore } from './model-message-store.js';
export { UIMessageStore } from './ui-message-store.js';
