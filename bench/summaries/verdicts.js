// A generated case: many branches, each with six calls and a verdict, merged at once by the engine.

import { Passage, wordsOf } from './words.js';

const BRANCH_NAME = /\b(?=attempt-\d)/;
const IDEAS = [
  'batching',
  'sharding',
  'prefetching',
  'compression',
  'pooling',
  'memoising',
  'streaming',
];

/** Templates of verdicts. A summary must keep the words in braces. */
const VERDICTS = [
  'Verdict: IDEA {works}, at {FIGURE} ms.',
  'IDEA is a {dead end}, because the import still takes {FIGURE} ms.',
  'I would {not ship} IDEA: it {loses} {FIGURE} rows under load.',
  'With IDEA the import {drops} to {FIGURE} ms, so this is the one to {keep}.',
  '**Result:** {no gain} from IDEA ({FIGURE} ms before and after).',
  'In the end IDEA made things {worse}, with {FIGURE} timeouts in an hour.',
  'After all three runs on the staging copy of the data, with a cold cache each time, IDEA turned out {too slow} at {FIGURE} ms.',
  'IDEA {deadlocks} once {FIGURE} jobs are queued.',
  'My recommendation is to {adopt} IDEA, which {saves} {FIGURE} ms on each import.',
  'Unfortunately IDEA {cannot} work here, since the driver allows only {FIGURE} handles.',
  'So IDEA {fixes} it: all {FIGURE} files now load.',
  'IDEA {does not help} here.',
  'Go with IDEA: it is the {only} approach that {survives} a restart.',
  'I am {abandoning} IDEA, as the rows arrive {out of order}.',
  'The slowness comes from the {missing index}, and IDEA only {hides} it.',
  'IDEA is {safe} to {merge}.',
  'Bottom line: IDEA is {not worth} the extra code.',
];

/** Filler sentences. Some have a figure or a path and some verdicts do not, so neither gives the verdict away. */
const ASIDES = [
  'I read through the importer and its settings first.',
  'The benchmark script is the same one that the other attempts use.',
  'Let me know if you want the raw timings as well.',
  'I ran everything from the root of the repository, on the sample data that comes with it.',
  'The change itself is small, and sits in PATH.',
  'The sample that I used has SIZE rows.',
];

/** How many other sentences come before the verdict, and how many after it. */
const LAYOUTS = [
  [0, 0],
  [0, 3],
  [4, 0],
  [2, 2],
  [1, 0],
  [5, 1],
];

function exchange(id, name, input, output) {
  const call = { id, type: 'function', function: { name, arguments: JSON.stringify(input) } };
  return [
    { role: 'assistant', content: null, tool_calls: [call] },
    { role: 'tool', tool_call_id: id, content: output },
  ];
}

function attemptOf(number) {
  const idea = IDEAS[number % IDEAS.length];
  const marked = VERDICTS[number % VERDICTS.length]
    .replace('IDEA', idea)
    .replace('FIGURE', 1009 + 37 * number)
    .replace(/^./, (letter) => letter.toUpperCase());
  const verdict = marked.replace(/[{}]/g, '');
  const [ahead, behind] = LAYOUTS[number % LAYOUTS.length];
  const asides = (count, from) =>
    Array.from(
      { length: count },
      (_, at) => ASIDES[(Math.floor(number / LAYOUTS.length) + from + at) % ASIDES.length],
    );
  const path = `src/import/${idea}-${number}.ts`;
  const reply = [...asides(ahead, 0), verdict, ...asides(behind, ahead)].map((sentence) =>
    sentence.replace('PATH', path).replace('SIZE', 20_000 + 500 * number),
  );

  const tested = number % 3 === 0 ? `Exit code 1\nError: ${idea} left a row behind` : '12 passed';
  const calls = [
    ['bash', { command: 'ls src/import' }, 'index.ts\nreader.ts\nsettings.ts'],
    ['read', { path: 'src/import/reader.ts' }, 'export function readRows(file) {}'],
    ['bash', { command: `grep -rn ${idea} docs` }, `docs/ideas.md:3: try ${idea}`],
    ['write', { path, content: `export const ${idea}Limit = ${number};` }, 'Written.'],
    ['bash', { command: `npm test -- ${idea}` }, tested],
    ['bash', { command: `node bench/import.js --with ${idea}` }, 'Timings are in out/timings.csv'],
  ];
  return {
    branch: `attempt-${number + 1}`,
    fact: { label: verdict, forms: [{ words: wordsOf(marked.match(/{.*?}/g).join(' ')) }] },
    messages: [
      { role: 'user', content: `Try ${idea}, variant ${number + 1}.` },
      ...calls.flatMap((call, at) => exchange(`call-${number}-${at}`, ...call)),
      { role: 'assistant', content: reply.join(number % 4 === 0 ? '\n\n' : ' ') },
    ],
  };
}

/** Returns what a summary says about a branch: the text from its name up to the next branch's name. */
const saidOf = (branch, text) =>
  text
    .split(BRANCH_NAME)
    .filter((stretch) => /^[\w-]+/.exec(stretch)?.[0] === branch)
    .join('\n');

export async function verdictsKept({ client }, count) {
  const session = client.session('verdicts');
  await session.append([
    { role: 'user', content: 'The nightly import is slow. Find the best way to speed it up.' },
    { role: 'assistant', content: 'I will try each idea on a branch of its own.' },
  ]);
  const attempts = Array.from({ length: count }, (_, number) => attemptOf(number));
  for (const { branch, messages } of attempts) {
    await session.fork(branch, { from: 'main' });
    await session.append(messages, { branch });
  }
  const sources = attempts.map(({ branch }) => branch);
  const job = await session.settled(
    await session.merge(sources, { branch: 'main', strategy: 'summarize' }),
  );
  const text = job.summary ?? '';
  const misses = attempts
    .filter(({ branch, fact }) => !new Passage(saidOf(branch, text)).holds(fact))
    .map(({ branch, fact }) => `${branch}: ${fact.label}`);
  return { branches: count, kept: count - misses.length, misses, text };
}
