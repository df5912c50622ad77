// Anabranch over HTTP, with every commit synced, beside LangGraph JS in this process.

import assert from 'node:assert/strict';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { Anabranch } from '#client';
import { figure, interleaved, messageAt, range } from './measuring.js';
import { scratch, startInstance } from './servers.js';

if (!existsSync(new URL('peer/node_modules', import.meta.url))) {
  console.error('Install the peer first: npm install --prefix bench/peer --no-package-lock');
  process.exit(2);
}
const { threadOfLangGraph } = await import('./peer/langgraph.js');

const [APPENDS, READS, FORKS] = [30, 15, 7];

const client = new Anabranch({ url: (await startInstance({})).url });

async function threadOfAnabranch(key) {
  const session = client.session(key);
  const main = await session.open();
  let forks = 0;
  return {
    append: (messages) => main.append(messages),
    // Not through the handle, so that all of it is sent each time.
    read: async (ref = 'main') => (await session.context({ ref })).messages,
    mark: async () => main.seen.head,
    async fork(from, message) {
      const fork = await main.fork(`fork-${++forks}`, { from });
      await fork.append([message]);
      return fork.name;
    },
  };
}

const contentsOf = (messages) => messages.map(({ content }) => content);

async function compare(
  name,
  size,
  { rounds = APPENDS, configurations = ['best', 'default'] } = {},
) {
  const threads = [
    await threadOfAnabranch(name),
    ...configurations.map((one) => threadOfLangGraph(join(scratch, `${name}-${one}.db`), one)),
  ];
  const messages = range(size + rounds).map(messageAt);
  const middles = [];
  // Seeding in two writes leaves the peer few checkpoints, which favours it.
  for (const thread of threads) {
    await thread.append(messages.slice(0, size / 2));
    middles.push(await thread.mark());
    await thread.append(messages.slice(size / 2, size));
  }
  const each = (count, action) =>
    interleaved(
      count,
      threads.map((thread, at) => (round) => action(thread, round, at)),
    );

  const append = await each(rounds, (thread, round) => thread.append([messages[size + round]]));
  const read = await each(READS, (thread) => thread.read());
  for (const thread of threads)
    assert.deepEqual(contentsOf(await thread.read()), contentsOf(messages));

  const [other, forks] = [messageAt(-1), []];
  const fork = await each(
    FORKS,
    async (thread, _, at) => (forks[at] = await thread.fork(middles[at], other)),
  );
  for (const [at, thread] of threads.entries())
    assert.deepEqual(
      contentsOf(await thread.read(forks[at])),
      contentsOf([...messages.slice(0, size / 2), other]),
    );
  return { append, read, fork };
}

await compare('warm-up', 20, { rounds: 1000, configurations: ['best'] });
await compare('warm-up-default', 20);
const [small, large] = [await compare('small', 1000), await compare('large', 3000)];

console.log(
  '| Median, ms | Anabranch | LangGraph, best | LangGraph, default | Times faster than best |',
);
for (const [name, times] of [
  ['Append at 1,000 messages', small.append],
  ['Append at 3,000', large.append],
  ['Fork at the middle of 3,000, and append one', large.fork],
  ['Whole context of 3,000, parsed', large.read],
])
  console.log(`| ${[name, ...times.map(figure), figure(times[1] / times[0])].join(' | ')} |`);
process.exit();
