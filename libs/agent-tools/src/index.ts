export * from './long-text.js';
export * from './read-around.js';
export * from './results.js';
export * from './search.js';
