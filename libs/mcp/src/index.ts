export { createMcpServer } from './server.js';
export type { Host } from './tool.js';
export { serveOnStdio } from './stdio.js';
