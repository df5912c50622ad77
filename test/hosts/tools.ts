// Runs a coding agent from test/hosts/tools, with none of the developer's variables or files.

import { existsSync, mkdirSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { expect } from '@jest/globals';
import { inCheckout } from '../support/folders.js';
import { startProcess } from '../support/servers/processes.js';

export const inTools = (path) => inCheckout(`test/hosts/tools/${path}`);

export const TOOLS_NODE = inTools('node/bin/node');

if (!existsSync(TOOLS_NODE)) throw new Error('Run test/hosts/install.sh first.');

/** Node.js saves compiled code here, for all tests to share. `test/offline.sh` gives each run a new home. */
export const COMPILE_CACHE = join(homedir(), 'node-compile-cache');
mkdirSync(COMPILE_CACHE, { recursive: true });

/** `command` is a tool's name, or `node` for the tools' own Node.js. */
export function startTool(command, args, { home, cwd = home, variables = {} }) {
  const PATH = [inTools('node/bin'), inTools('node_modules/.bin'), '/usr/bin', '/bin'].join(':');
  return startProcess(command, args, { cwd, env: { PATH, HOME: home, ...variables } });
}

/** Gives the output of a command that must succeed. */
export async function runTool(command, args, options) {
  const { child, ended, output } = startTool(command, args, options);
  child.stdin.end();
  const code = await ended;
  expect({ code, ...(code !== 0 && output) }).toEqual({ code: 0 });
  return output.stdout;
}
