// Measures how much the data folder grows for each message and for each fork.

import { join } from 'node:path';
import { Anabranch } from '#client';
import { appendInBulk, messageAt, printRow, range, sizeOfFolder } from './measuring.js';
import { scratch, startInstance } from './servers.js';

const [MESSAGES, FORKS] = [3000, 500];

/** Calls `work` `times` times, and returns the bytes added per call: in total, and to the event log alone. */
async function bytesStored(name, times, work) {
  const folder = join(scratch, name);
  const instance = await startInstance({ DATA: folder });
  const client = new Anabranch({ url: instance.url });
  const main = await client.session(name).open();
  async function stopAndWeigh() {
    await client.projections({ wait: 60 });
    await instance.end('SIGTERM');
    // bench/search.js measures the search index, which may be behind the log here.
    const total = sizeOfFolder(folder) - sizeOfFolder(folder, 'search-');
    return [total, sizeOfFolder(folder, 'events.db')];
  }
  await appendInBulk(main, 0, MESSAGES);
  const before = await stopAndWeigh();
  await instance.start();
  for (const at of range(times)) await work(main, at);
  return (await stopAndWeigh()).map((after, at) => (after - before[at]) / times);
}

const payload = JSON.stringify(messageAt(0)).length;
printRow('Stored', 'With the catalog', 'The log alone');
for (const perAppend of [1, 2, 10]) {
  const bytes = await bytesStored(`by-${perAppend}`, MESSAGES / perAppend, (main) =>
    main.append(range(perAppend).map(messageAt)),
  );
  const ratios = bytes.map((one) => (one / perAppend / payload).toFixed(2));
  printRow(`Times the payload, at ${perAppend} in each append`, ...ratios);
}
const forking = (main, at) => main.fork(`fork-${at}`, { from: `e${MESSAGES / 2}` });
printRow(
  'Bytes for a fork at the middle of 3,000',
  ...(await bytesStored('forks', FORKS, forking)),
);
process.exit();
