import { readFileSync } from 'node:fs';
import { expect, test } from '@jest/globals';
import pLimit from 'p-limit';
import { elementsOf, membersOf } from '#json';
import { Deployment } from '../../support/deployment.js';
import { assistant, calls, range, result, user } from '../../support/messages.js';

/** Returns what each ref must hold from now on. */
async function play(session, texts) {
  const roles = texts.map((text) => JSON.parse(text).role);
  const cut = roles.findLastIndex((role, at) => role === 'user' && at <= texts.length / 2) + 1;
  const [start, rest] = [texts.slice(0, cut), texts.slice(cut)];

  for (const text of start) await session.appendTexts([text]);
  await session.post('checkpoints/middle');
  await session.fork('explore', 'middle');
  await session.appendTexts(rest, { branch: 'explore' });
  const { head: abandoned } = await session.appendTexts(rest.slice(0, 2));
  await session.restore('middle');
  const job = await session.merge(['explore']);
  expect(job).toMatchObject({ status: 'done', summarizer: 'extractive' });
  expect(job.covers).toHaveLength(rest.length);

  const landed = [
    JSON.stringify({ role: 'assistant', content: job.summary }),
    '{"role":"user","content":"Continue, with those findings in mind."}',
  ];
  return {
    main: [...start, ...landed],
    middle: start,
    explore: texts,
    [abandoned]: texts.slice(0, cut + 2),
  };
}

async function playKillAndCompare(runs) {
  const deployment = new Deployment();
  const limit = pLimit(8);
  const first = await deployment.spawnServer();
  const expected = await limit.map(runs, (texts, at) =>
    play(first.api.session(`run:${at}`), texts),
  );
  await first.end('SIGKILL');

  const { api } = await deployment.serve();
  await limit.map(expected, async (contexts, at) => {
    const session = api.session(`run:${at}`);
    for (const [ref, texts] of Object.entries(contexts))
      expect(await session.texts(ref)).toEqual(texts);
    expect((await session.get('verify')).ok).toBe(true);
  });
  expect((await api.get('/v1/sessions?limit=1000')).items).toHaveLength(runs.length);
}

test('made-up runs survive every command and a SIGKILL, byte for byte', async () => {
  const turn = (at) => [user(`ask ${at}`), calls('same'), result('same'), assistant(`say ${at}`)];
  const run = (turns) => range(turns + 2).flatMap(turn);
  await playKillAndCompare(
    range(12).map((turns) => run(turns).map((message) => JSON.stringify(message, null, 2))),
  );
});

// Runs of GPT-4o from https://github.com/sierra-research/tau-bench (MIT), which are not in this
// repository. The variable names a copy of its JSON file of GPT-4o airline runs.
const tauBench = process.env.ANABRANCH_TEST_TAU_BENCH;

(tauBench ? test : test.skip)('so do the 200 real runs in ANABRANCH_TEST_TAU_BENCH', async () => {
  const source = readFileSync(tauBench, 'utf8');
  const runs = [...elementsOf(source)].map((run) => [...elementsOf(membersOf(run).get('traj'))]);
  expect(runs.map((texts) => texts.map((text) => JSON.parse(text)))).toEqual(
    JSON.parse(source).map(({ traj }) => traj),
  );
  expect(runs).toHaveLength(200);
  await playKillAndCompare(runs);
});
