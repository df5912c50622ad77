// What the same work costs on a session of 100 messages and on one of 100,000.

import assert from 'node:assert/strict';
import { readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { Anabranch } from '#client';
import { appendInBulk, figure, interleaved, messageAt } from './measuring.js';
import { scratch, startInstance } from './servers.js';

const [SIZES, ROUNDS] = [[100, 100_000], 101];

const server = await startInstance({});
const client = new Anabranch({ url: server.url });

async function sessionOf(key, size) {
  const main = await client.session(key).open();
  await appendInBulk(main, 0, size);
  return { main, size, middle: `e${size / 2}` };
}

const WORK = {
  async 'A turn: append, then the context `since`'({ main, size }, round) {
    const [since, message] = [main.seen.version, messageAt(size + round)];
    await main.append([message]);
    const { keep, messages } = await main.context({ since });
    assert.deepEqual([keep, messages], [size + round, [message]]);
  },
  async Checkpoint({ main }, round) {
    assert.equal((await main.checkpoint(`mark-${round}`)).entry, main.seen.head);
  },
  async 'Fork at the middle'({ main, middle }, round) {
    assert.equal((await main.fork(`fork-${round}`, { from: middle })).seen.head, middle);
  },
  async 'Restore, to the middle and back in turn'({ main, size, middle }, round) {
    const entry = round % 2 ? middle : `e${size}`;
    assert.equal((await main.restore(entry)).head, entry);
  },
  async 'The context after a compaction to 20 messages'({ main, size }, round) {
    if (round === 0)
      await main.compact({ keepFrom: `e${size - 19}`, summary: 'What came before.' });
    assert.equal((await main.context()).messages.length, 22);
  },
};

async function measure(name, sizes) {
  const sessions = [];
  for (const size of sizes) sessions.push(await sessionOf(`${name}-${size}`, size));
  const rows = [];
  for (const [what, work] of Object.entries(WORK))
    rows.push([
      what,
      await interleaved(
        ROUNDS,
        sessions.map((one) => (round) => work(one, round)),
      ),
    ]);
  return rows;
}

await measure('warm-up', [100, 102, 104]);
console.log('| Median, ms | At 100 messages | At 100,000 | Ratio |');
for (const [what, [small, large]] of await measure('grown', SIZES))
  console.log(`| ${[what, ...[small, large, large / small].map(figure)].join(' | ')} |`);

await server.end('SIGTERM');
await server.start();
const [cold] = await interleaved(1, [() => client.session('grown-100000').append([messageAt(0)])]);
console.log(`The first append to the large session after a restart: ${figure(cold)} ms.`);

/** How much a new data folder grows by, with its catalog, for each time that `work` is done. */
async function bytesStored(name, times, work) {
  const folder = join(scratch, name);
  const instance = await startInstance({ DATA: folder });
  const anabranch = new Anabranch({ url: instance.url });
  const main = await anabranch.session(name).open();
  async function size() {
    await anabranch.projections({ wait: 60 });
    await instance.end('SIGTERM');
    const bytes = readdirSync(folder).reduce(
      (sum, file) => sum + statSync(join(folder, file)).size,
      0,
    );
    await instance.start();
    return bytes;
  }
  await appendInBulk(main, 0, 3000);
  const before = await size();
  for (let at = 0; at < times; at++) await work(main, at);
  return ((await size()) - before) / times;
}

const payload = JSON.stringify(messageAt(0)).length;
const perMessage = await bytesStored('appends', 3000, (main, at) => main.append([messageAt(at)]));
const perFork = await bytesStored('forks', 500, (main, at) =>
  main.fork(`fork-${at}`, { from: 'e1500' }),
);
console.log(
  `Stored: ${figure(perMessage / payload)} times the payload, one message at a time. A fork: ${figure(perFork)} bytes.`,
);
process.exit();
