import { claudeCode } from './claude-code/host.js';
import { codex } from './codex/host.js';
import type { Host } from './kit/host.js';
import { openClaw } from './openclaw/host.js';
import { pi } from './pi/host.js';

export const HOSTS: readonly Host[] = [claudeCode, codex, openClaw, pi];

export { serveHook } from './kit/serve.js';
export type { Host } from './kit/host.js';
export type { Store } from './kit/store.js';
