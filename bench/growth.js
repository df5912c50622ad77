// Compares the cost of the same work on a session of 100 messages and on one of 100,000.

import assert from 'node:assert/strict';
import { Anabranch } from '#client';
import { appendInBulk, interleaved, messageAt, printRow } from './measuring.js';
import { startInstance } from './servers.js';

const [SIZES, ROUNDS, COPIES] = [[100, 100_000], 101, 7];

const server = await startInstance({});
const client = new Anabranch({ url: server.url });

async function sessionOf(key, size) {
  const main = await client.session(key).open();
  await appendInBulk(main, 0, size);
  return { main, size, context: await main.context(), middle: `e${size / 2}` };
}

const WORK = {
  async 'A turn: `append`, then `refresh` the context'({ main, size, context }, round) {
    const message = messageAt(size + round);
    await main.append([message]);
    const { messages } = await main.refresh(context);
    assert.deepEqual([messages.length, messages.at(-1)], [size + COPIES + round + 1, message]);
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

/** A turn that reads a new copy of the context. That parses all of it and is slow, so it gets few rounds. */
async function turnWithCopy({ main }, round) {
  const message = messageAt(round);
  await main.append([message]);
  assert.deepEqual((await main.context()).messages.at(-1), message);
}

async function measure(name, sizes) {
  const sessions = [];
  for (const size of sizes) sessions.push(await sessionOf(`${name}-${size}`, size));
  const timesOf = (work, rounds) =>
    interleaved(
      rounds,
      sessions.map((one) => (round) => work(one, round)),
    );
  const copies = await timesOf(turnWithCopy, COPIES);
  const rows = [];
  for (const [what, work] of Object.entries(WORK)) rows.push([what, await timesOf(work, ROUNDS)]);
  return [...rows, ['A turn with `context()`, which parses a new copy', copies]];
}

await measure('warm-up', [100, 102, 104]);
printRow('Median, ms', 'At 100 messages', 'At 100,000', 'Ratio');
for (const [what, [small, large]] of await measure('grown', SIZES))
  printRow(what, small, large, large / small);
process.exit();
