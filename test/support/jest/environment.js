// Jest loads every module again for each test file, which takes seconds for the server. This file runs
// outside Jest's sandbox, so what it imports is loaded once in each worker.

import { createRequire } from 'node:module';
import { TestEnvironment } from 'jest-environment-node';

/** Imports the built server into the worker, which will start and stop many instances of it. */
function importServer() {
  // The probes behind these metrics can never be stopped, and each would keep its server in memory.
  createRequire(import.meta.url)('prom-client').collectDefaultMetrics = () => undefined;
  return import('#server');
}

export default class Environment extends TestEnvironment {
  constructor(...args) {
    super(...args);
    this.global.builtCode = { server: importServer, contract: () => import('#contract') };
  }
}
