export { startEmbedded } from './embedded.js';
export { startServer } from './server.js';
