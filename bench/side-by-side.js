// Compares Anabranch over HTTP, with every commit synced, with LangGraph JS in this process.
// Given a file name as its argument, it writes a chart of the append times to that file.

import assert from 'node:assert/strict';
import { existsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Anabranch } from '#client';
import { chartOf } from './chart.js';
import { interleaved, messageAt, printRow, range } from './measuring.js';
import { scratch, startBare, startInstance } from './servers.js';

if (!existsSync(new URL('peer/node_modules', import.meta.url))) {
  console.error('Install the peer first: npm install --prefix bench/peer --no-package-lock');
  process.exit(2);
}
const { threadOfLangGraph } = await import('./peer/langgraph.js');

const SIZES = [100, 300, 1000, 3000];
const [ROUNDS, PER_TURN] = [30, 10];

const client = new Anabranch({ url: (await startInstance({})).url });
const bare = await startBare('commit.js');

async function threadOfAnabranch(key) {
  const session = client.session(key);
  const main = await session.open();
  let forks = 0;
  return {
    append: (messages) => main.append(messages),
    // Bypass the branch handle, which would download only what has changed.
    read: async (ref = 'main') => (await session.context({ ref })).messages,
    readAgain: async () => (await main.context()).messages,
    mark: async () => main.seen.head,
    async fork(from, messages) {
      const fork = await main.fork(`fork-${++forks}`, { from });
      if (messages.length > 0) await fork.append(messages);
      return fork.name;
    },
  };
}

async function commitBare(messages) {
  const response = await fetch(bare.url, { method: 'POST', body: JSON.stringify({ messages }) });
  assert.deepEqual(await response.json(), {});
}

const contentsOf = (messages) => messages.map(({ content }) => content);

async function compare(name, size, configurations, rounds = ROUNDS) {
  const threads = [
    await threadOfAnabranch(name),
    ...configurations.map((one) => threadOfLangGraph(join(scratch, `${name}-${one}.db`), one)),
  ];
  const messages = range(size + 2 * rounds).map(messageAt);
  const middles = [];
  // Seeding in only two writes leaves LangGraph few checkpoints, which is to its advantage.
  for (const thread of threads) {
    await thread.append(messages.slice(0, size / 2));
    middles.push(await thread.mark());
    await thread.append(messages.slice(size / 2, size));
  }

  function appends(first, perTurn) {
    const writers = [...threads.map(({ append }) => append), commitBare];
    const actions = writers.map((write) => (round) => write([messages[first + round]]));
    return interleaved(rounds, actions, perTurn);
  }

  /** Times `action`, and then checks the messages that `outcomeOf` finds for its last result. */
  async function measure(action, expected, outcomeOf = (_, result) => result) {
    const results = [];
    const actions = threads.map((thread, at) => async () => {
      results[at] = await action(thread, middles[at]);
    });
    const times = await interleaved(Math.min(rounds, 200), actions, PER_TURN);
    for (const [at, thread] of threads.entries())
      assert.deepEqual(contentsOf(await outcomeOf(thread, results[at])), contentsOf(expected));
    return times;
  }

  const forks = (added) =>
    measure(
      (thread, middle) => thread.fork(middle, added),
      [...messages.slice(0, size / 2), ...added],
      (thread, fork) => thread.read(fork),
    );

  return {
    append: await appends(size, PER_TURN),
    alternating: await appends(size + rounds, 1),
    read: await measure((thread) => thread.read(), messages),
    readAgain: await measure((thread) => (thread.readAgain ?? thread.read)(), messages),
    fork: await forks([messageAt(-1)]),
    emptyFork: await forks([]),
  };
}

await compare('warm-up', 20, ['best'], 500);
await compare('warm-up-default', 20, ['default']);
const at = {};
for (const size of SIZES) at[size] = await compare(`size-${size}`, size, ['best', 'default']);

printRow(
  'Median, ms',
  'Anabranch',
  'LangGraph, best',
  'Default',
  'Times faster than best',
  'Floor',
);
for (const [name, [own, best, usual, floor = '']] of [
  ['Append at 100 messages', at[100].append],
  ['Append at 1,000', at[1000].append],
  ['Append at 3,000', at[3000].append],
  ['Append at 1,000, in turns of one', at[1000].alternating],
  ['Append at 3,000, in turns of one', at[3000].alternating],
  ['Fork at the middle of 3,000, and append one', at[3000].fork],
  ['The fork alone', at[3000].emptyFork],
  ['Whole context of 3,000, parsed', at[3000].read],
  ['The same, when the handle has read it before', at[3000].readAgain],
])
  printRow(name, own, best, usual, best / own, floor);

const [file] = process.argv.slice(2);
if (file) {
  const lines = ['Anabranch', 'LangGraph, best', 'LangGraph, default'].map((name, index) => ({
    name,
    values: SIZES.map((size) => at[size].append[index]),
  }));
  writeFileSync(file, chartOf(SIZES, lines));
}
process.exit();
