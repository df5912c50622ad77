// Runs its arguments in a Node.js process that outlives the host, which gives plugins only a moment at exit.

import { spawn } from 'node:child_process';

spawn(process.execPath, process.argv.slice(2), {
  detached: true,
  stdio: ['inherit', 'ignore', 'ignore'],
  windowsHide: true,
}).unref();
