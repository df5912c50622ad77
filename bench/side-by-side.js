// Compares Anabranch over HTTP, with every commit synced, with LangGraph JS in this process.
//
//   node bench/side-by-side.js [--best-only] [--largest MESSAGES] [file for a chart of the append times]
//
// --best-only leaves out LangGraph's default configuration, which takes most of the time.

import assert from 'node:assert/strict';
import { existsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { Anabranch } from '#client';
import { chartOf } from './chart.js';
import { figure, interleaved, messageAt, printRow, range } from './measuring.js';
import { scratch, startBare, startInstance } from './servers.js';

if (!existsSync(new URL('peer/node_modules', import.meta.url))) {
  console.error('Install the peer first: npm install --prefix bench/peer --no-package-lock');
  process.exit(2);
}
const { threadOfLangGraph } = await import('./peer/langgraph.js');

const { values, positionals } = parseArgs({
  options: { 'best-only': { type: 'boolean' }, largest: { type: 'string', default: '3000' } },
  allowPositionals: true,
});
const CONFIGURATIONS = values['best-only'] ? ['best'] : ['best', 'default'];
const SIZES = [30, 10, 3, 1].map((divisor) => 2 * Math.ceil(values.largest / divisor / 2));
const [SMALL, , MEDIUM, LARGE] = SIZES;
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
if (CONFIGURATIONS.includes('default')) await compare('warm-up-default', 20, ['default']);
const at = {};
for (const size of SIZES) at[size] = await compare(`size-${size}`, size, CONFIGURATIONS);

const SYSTEMS = ['Anabranch', ...CONFIGURATIONS.map((one) => `LangGraph, ${one}`)];
printRow('Median, ms', ...SYSTEMS, 'Floor', 'Times faster than best', 'Times the floor');
for (const [name, times] of [
  [`Append at ${figure(SMALL)} messages`, at[SMALL].append],
  [`Append at ${figure(MEDIUM)}`, at[MEDIUM].append],
  [`Append at ${figure(LARGE)}`, at[LARGE].append],
  [`Append at ${figure(MEDIUM)}, in turns of one`, at[MEDIUM].alternating],
  [`Append at ${figure(LARGE)}, in turns of one`, at[LARGE].alternating],
  [`Fork at the middle of ${figure(LARGE)}, and append one`, at[LARGE].fork],
  ['The fork alone', at[LARGE].emptyFork],
  [`Whole context of ${figure(LARGE)}, parsed`, at[LARGE].read],
  ['The same, when the handle has read it before', at[LARGE].readAgain],
]) {
  const [[own, best], floor] = [times, times[SYSTEMS.length]];
  const systems = times.slice(0, SYSTEMS.length);
  printRow(name, ...systems, floor ?? '', best / own, floor ? own / floor : '');
}

const [file] = positionals;
if (file) {
  const lines = SYSTEMS.map((name, index) => ({
    name,
    values: SIZES.map((size) => at[size].append[index]),
  }));
  writeFileSync(file, chartOf(SIZES, lines));
}
process.exit();
