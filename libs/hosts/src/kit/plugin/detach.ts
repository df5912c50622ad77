// A host gives its plugins only a moment at exit. This runs its arguments in a process that outlives the host.

import { spawn } from 'node:child_process';

spawn(process.execPath, process.argv.slice(2), {
  detached: true,
  stdio: ['inherit', 'ignore', 'ignore'],
  windowsHide: true,
}).unref();
