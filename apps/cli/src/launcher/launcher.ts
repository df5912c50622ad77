#!/usr/bin/env node
// Runs the bundled command (scripts/bundle-command.js). The build puts this program in the place of `main.js`.

import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import envPaths from 'env-paths';
import { CodeCache } from './code-cache.js';

const BUNDLE = join(dirname(fileURLToPath(import.meta.url)), '../bundle');

const [major = ''] = process.versions.node.split('.');
const cache = new CodeCache(join(envPaths('anabranch', { suffix: '' }).cache, `node-${major}`));
process.once('exit', () => cache.save());

const requirePackage = createRequire(import.meta.url);
const chunks = new Map<string, { exports: unknown }>();

/** The `require` of the bundle's chunks, which are all in one folder. */
function load(name: string): unknown {
  if (!name.startsWith('./')) return requirePackage(name);
  let module = chunks.get(name);
  if (!module) {
    chunks.set(name, (module = { exports: {} }));
    const file = join(BUNDLE, name);
    cache.compile(file)(module.exports, load, module, file, BUNDLE);
  }
  return module.exports;
}

// Code that comes from a cache cannot use `import()` itself.
load.importServer = (): Promise<unknown> => import('#server');

load('./main.cjs');
