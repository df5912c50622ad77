// Claude Code gives a plugin 1.5 seconds at exit. This runs its arguments in a process that outlives that.

import { spawn } from 'node:child_process';

spawn(process.execPath, process.argv.slice(2), {
  detached: true,
  stdio: ['inherit', 'ignore', 'ignore'],
  windowsHide: true,
}).unref();
