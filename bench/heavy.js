// Runs the heaviest valid work on a server with a heap of 512 MB. For each step, it prints how long another
// session's appends had to wait, and the server's peak memory so far. Needs Linux.
//
//   node bench/heavy.js [share of the full size, such as 0.1] [names of workloads]

import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { Anabranch } from '#client';
import { startBystander } from './bystander.js';
import { printRow, timed } from './measuring.js';
import { peakMegabytes, scratch, SMALL_HEAP, startInstance } from './servers.js';
import { WORKLOADS } from './workloads.js';

const [share = 1, ...names] = process.argv.slice(2);
const scaled = (count) => Math.ceil(count * Number(share));

async function measure(name) {
  const folder = join(scratch, name);
  const server = await startInstance({ DATA: folder }, SMALL_HEAP);
  const client = new Anabranch({ url: server.url, retries: 0, timeoutMs: 600_000 });
  let bystander = await startBystander(server);

  await WORKLOADS[name]({
    client,
    url: server.url,
    scaled,
    async step(what, work) {
      await bystander.slowest();
      const seconds = (await timed(work)) / 1000;
      const [slowest, { usual }] = [await bystander.slowest(), bystander];
      printRow(`${name}: ${what}`, seconds, slowest, slowest / usual, peakMegabytes(server.child));
    },
    async restart() {
      await bystander.stop();
      await server.end('SIGTERM');
      await server.start();
      bystander = await startBystander(server);
    },
  });
  await bystander.stop();
  await server.end();
  rmSync(folder, { recursive: true });
}

printRow(
  'Work',
  'Seconds',
  "Another session's slowest append, ms",
  'Times its usual time (goal: 20)',
  'Peak memory, MB (goal: 500)',
);
for (const name of names.length > 0 ? names : Object.keys(WORKLOADS)) await measure(name);
process.exit();
