// The server's own code, loaded so that all its waiting is on the global timers.

import * as timers from 'node:timers/promises';
import { jest } from '@jest/globals';
import promClient from 'prom-client';

const sleep = (ms, value, { signal } = {}) =>
  new Promise((resolve, reject) => {
    signal?.throwIfAborted();
    const abort = () => reject(signal.reason);
    signal?.addEventListener('abort', abort);
    setTimeout(() => {
      signal?.removeEventListener('abort', abort);
      resolve(value);
    }, ms);
  });

jest.unstable_mockModule('node:timers/promises', () => ({ ...timers, setTimeout: sleep }));
// The probes of the process can never be stopped, and hundreds of instances would each leave some.
jest.unstable_mockModule('prom-client', () => ({ ...promClient, collectDefaultMetrics() {} }));

// It requires an ES module, which Jest cannot do before Node.js 24. The server has no middleware.
jest.unstable_mockModule('@fastify/middie', () => ({ default: async () => undefined }));

export const { createApp } = await import('../../../apps/server/src/create-app.js');
export const { Stores } = await import('../../../apps/server/src/platform/storage/stores.js');
export const { Settings } = await import('../../../apps/server/src/platform/settings/settings.js');
export const { logger } = await import('../../../apps/server/src/platform/operations/logger.js');
export const { Metrics } = await import('../../../apps/server/src/platform/operations/metrics.js');
export const { Catalog, RedisLink, SearchIndex } = await import('#projections');
export const { SessionCache } = await import('#session-store');

// The server loads these at their first use, which takes real time that no seed decides.
await import('ai');
await import('@ai-sdk/openai-compatible');
export const { Database } = await import('#sqlite');
(await Database.open('', { synchronous: 'NORMAL' })).close();
