// Loaded into a server with `--import`. At SIGUSR2 it prints what the process holds on to.

import { readdirSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';

process.on('SIGUSR2', async () => {
  // Twice, since finalizers run between collections.
  globalThis.gc();
  await sleep(50);
  globalThis.gc();
  const { heapUsed, external } = process.memoryUsage();
  const handles = process.getActiveResourcesInfo().length;
  const files = readdirSync('/dev/fd').length;
  console.log(JSON.stringify({ bytes: heapUsed + external, handles, files }));
});
