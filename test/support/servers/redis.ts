import { spawnSync } from 'node:child_process';
import { describe } from '@jest/globals';
import { scratchFolder } from '../folders.js';
import { freePort } from './network.js';
import { startProcess } from './processes.js';
import { until } from '../waiting.js';

export const hasRedis = spawnSync('redis-server', ['--version']).status === 0;

export const describeWithRedis = hasRedis ? describe : describe.skip;

export async function startRedis(options = []) {
  const port = String(await freePort());
  const place = ['--port', port, '--bind', '127.0.0.1', '--dir', scratchFolder(), '--save', ''];
  const redis = {
    url: `redis://127.0.0.1:${port}`,
    /** Starts Redis. After a restart, it has the data of its last `SAVE`. */
    async start() {
      redis.server = startProcess('redis-server', [...place, ...options]);
      await until('Redis is ready', () => redis.server.output.stdout.includes('Ready to accept'));
    },
    cli: (...args) =>
      spawnSync('redis-cli', ['-p', port, ...args], {
        encoding: 'utf8',
        maxBuffer: 1e8,
      }).stdout.trim(),
    keys: (pattern) => redis.cli('KEYS', pattern).split('\n').filter(Boolean),
  };
  await redis.start();
  return redis;
}

let shared;

/** Returns the URL of this test file's Redis, or '' if Redis is not installed. Each log has its own keys in it. */
export const redisUrl = async () => (hasRedis ? (await (shared ??= startRedis())).url : '');
