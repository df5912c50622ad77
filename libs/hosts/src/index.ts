import { claudeCode } from './claude-code/host.js';
import type { Host } from './kit/host.js';

export const HOSTS: readonly Host[] = [claudeCode];

export { serveHook } from './kit/serve.js';
export type { Host } from './kit/host.js';
export type { Store } from './kit/store.js';
