// Measures search: the index's size, queries, deletions, and what indexing costs appends.
// Usage: node bench/search.js [messages]

import assert from 'node:assert/strict';
import { randomUUID } from 'node:crypto';
import { join } from 'node:path';
import { Anabranch } from '#client';
import { Connection, onManyConnections } from './connection.js';
import {
  figure,
  interleaved,
  median,
  percentile,
  printRow,
  range,
  sizeOfFolder,
  timed,
} from './measuring.js';
import { peakMegabytes, scratch, SMALL_HEAP, startInstance } from './servers.js';

const MESSAGES = Number(process.argv[2] ?? 1_000_000);
const [PER_SESSION, PER_APPEND, TENANTS, VOCABULARY] = [500, 100, 20, 100_000];
const ROUND_MS = 5000;
const SESSIONS = Math.ceil(MESSAGES / PER_SESSION);

let seed = 1;
const random = () => (seed = (seed * 48271) % 0x7fffffff) / 0x7fffffff;

/** As in a language, the common words are the short ones. */
const WORDS = range(VOCABULARY).map((rank) => {
  const letters = [...rank.toString(20)].map(
    (digit) => 'bcdfghjklmnpqrstvwxz'[parseInt(digit, 20)],
  );
  return letters.map((letter) => letter + 'aeiou'[Math.floor(random() * 5)]).join('');
});

/** Returns a message of 100 to 1,900 characters, whose words follow Zipf's law. */
function messageAt(at, start = '') {
  let content = start;
  for (const length = 100 + 1800 * random(); content.length < length;)
    content += `${WORDS[Math.floor(VOCABULARY ** random()) - 1]} `;
  return { role: at % 2 ? 'assistant' : 'user', content };
}

const keyOf = (session) => `tenant-${session % TENANTS}:${session}`;
const pathOf = (session) => `/v1/sessions/${keyOf(session)}`;

const folder = join(scratch, 'indexed');
const server = await startInstance({ DATA: folder }, SMALL_HEAP);
const client = new Anabranch({ url: server.url, timeoutMs: 3_600_000 });

let textBytes = 0;
const writing = await timed(() =>
  onManyConnections(server, SESSIONS, async (connection, session) => {
    for (const part of range(PER_SESSION / PER_APPEND)) {
      const messages = range(PER_APPEND).map((at) =>
        messageAt(at, at + part === 0 ? `See src/part${session}/index.ts ` : ''),
      );
      for (const { content } of messages) textBytes += content.length;
      await connection.call(`${pathOf(session)}/messages`, JSON.stringify({ messages }));
    }
  }),
);
const waiter = new Connection(server);
const indexing = await timed(() => waiter.call('/v1/search?q=part0'));
await client.projections({ wait: 60 });
const memory = peakMegabytes(server.child);
// A clean stop empties the write-ahead log.
await server.end('SIGTERM');
const indexBytes = sizeOfFolder(folder, 'search-');
await server.start();
console.log(
  `${figure(SESSIONS * PER_SESSION)} messages (${figure(textBytes / 1e6)} MB of text) take ${figure(writing / 1000)} s to write, and ${figure(indexing / 1000)} s more to index.`,
  `The index has ${figure(indexBytes / 1e6)} MB, ${figure((100 * indexBytes) / textBytes)}% of the text. Memory peaks at ${memory} MB.\n`,
);

const someSession = (round) => (round * 7919) % SESSIONS;
const everywhere = (q, options) => (round) => client.search(q(round), options);
const common = (round) => WORDS[round % 10];
const QUERIES = [
  ['A word of one message', 1, everywhere((round) => `part${someSession(round)}`)],
  ['A path of one message', 1, everywhere((round) => `src/part${someSession(round)}/index.ts`)],
  ['A word of no message', 0, everywhere((round) => `absent${round}`)],
  ['One of the 10 commonest words', 20, everywhere(common)],
  ['A word of one message in 100', 20, everywhere((round) => WORDS[1500 + round])],
  [
    'Two of the commonest words',
    20,
    everywhere((round) => `${common(round)} ${common(round + 1)}`),
  ],
  ['A common and a rare word', 1, everywhere((round) => `see part${someSession(round)}`)],
  [
    'A phrase of two common words',
    20,
    everywhere((round) => `"${common(round)} ${common(round + 1)}"`),
  ],
  ['A common word, for one tenant of 20', 20, everywhere(common, { prefix: 'tenant-7:' })],
  [
    'A common word, in one ref',
    20,
    (round) => client.session(keyOf(1)).search(common(round), { ref: 'main' }),
  ],
];
printRow('Query', 'Hits', 'Median, ms', 'Times a `GET`');
for (const [name, hits, search] of QUERIES) {
  const get = () => client.session(keyOf(0)).get();
  const checked = async (round) => assert.equal((await search(round)).items.length, hits);
  await interleaved(50, [get, checked]);
  const [plain, query] = await interleaved(101, [get, (round) => checked(50 + round)]);
  printRow(name, String(hits), query, query / plain);
}

const deletions = [];
for (const session of range(5).map((at) => Math.floor(((at + 0.5) * SESSIONS) / 5))) {
  deletions.push(await timed(() => client.session(keyOf(session)).delete()));
  assert.deepEqual((await client.search(`part${session}`)).items, []);
}
console.log(
  `\nDeleting a session takes ${figure(median(deletions))} ms. The answer waits for its purge for at most 2 s.\n`,
);

const NO_INDEXING = ['--import', new URL('bare/no-indexing.js', import.meta.url).href];
const baseline = await startInstance({ DATA: join(scratch, 'not-indexed') }, [
  ...SMALL_HEAP,
  ...NO_INDEXING,
]);
const bodies = range(1000).map((at) => JSON.stringify({ messages: [messageAt(at)] }));

/** Returns the rate of appends, and the time of the slowest in 100. */
async function append(instance, writers) {
  const [times, end] = [[], performance.now() + ROUND_MS];
  await Promise.all(
    range(writers).map(async (writer) => {
      const connection = new Connection(instance);
      const path = `/v1/sessions/writer-${writer}/messages`;
      while (performance.now() < end)
        times.push(
          await timed(() => connection.call(path, bodies[times.length % 1000], randomUUID())),
        );
      connection.close();
    }),
  );
  // The index catches up now, so that its work does not slow the other server's round.
  if (instance === server) await client.search('absent');
  await new Anabranch({ url: instance.url }).projections({ wait: 60 });
  return { rate: (1000 * times.length) / ROUND_MS, slow: percentile(times, 0.99) };
}

printRow(
  'Writers',
  'Appends a second',
  'With no indexing',
  'Slower by',
  'p99, ms',
  'With no indexing',
);
for (const writers of [1, 64]) {
  const rounds = [];
  for (let round = 0; round < 6; round++)
    rounds.push([await append(server, writers), await append(baseline, writers)]);
  const [rates, slow] = ['rate', 'slow'].map((field) =>
    [0, 1].map((side) => median(rounds.slice(1).map((round) => round[side][field]))),
  );
  printRow(String(writers), ...rates, `${Math.round(100 * (1 - rates[0] / rates[1]))}%`, ...slow);
}
process.exit();
