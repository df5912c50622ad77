export { createMcpServer } from './server.js';
export type { Host } from './tool.js';
