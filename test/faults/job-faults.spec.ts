import { afterAll, beforeAll, beforeEach, expect, test } from '@jest/globals';
import { Deployment } from '../support/deployment.js';
import { freezeHoldingNoLock } from '../support/servers/freezing.js';
import { startLlmStandIn } from '../support/llm-stand-in.js';
import { calls, range, result, turns, user } from '../support/messages.js';
import { until } from '../support/waiting.js';

let llm;
beforeAll(async () => (llm = await startLlmStandIn()));
beforeEach(() => llm.reset());
afterAll(() => llm.close());

/** Each kind of job by the event that lands it, and how to ask for one. */
const REQUESTS = {
  BranchMerged: async (session) => (await session.post('merges', { sources: ['side'] })).id,
  BranchCompacted: async (session) => (await session.post('compactions', { keepTokens: 0 })).id,
  CheckpointDescribed: async (session) =>
    (await session.post('checkpoints/c', { describe: true })).job,
  SessionDigested: async (session) => (await session.post('close')).job,
};
const ALL = Object.keys(REQUESTS);
const ENDINGS = [...ALL, 'JobCompleted', 'JobFailed', 'JobCancelled'];

/** With the smallest window, what it is about takes two parts. */
async function request({ api }, landing, lastOnMain = []) {
  const session = api.session();
  await session.fork('side', (await session.append([user('start')])).head);
  await session.append(turns(2, { tokens: 500 }), { branch: 'side' });
  await session.append([...turns(2, { tokens: 500 }), ...lastOnMain]);
  return { session, landing, id: await REQUESTS[landing](session) };
}

async function expectOneLanding({ api }, { session, landing, id }) {
  const job = await session.on(api).settled(id);
  const types = await session.on(api).eventTypes();
  expect(types.filter((type) => ENDINGS.includes(type))).toEqual([landing]);
  expect((await session.on(api).get('verify')).ok).toBe(true);
  return job;
}

const answerAll = (text) => (llm.respond = (call) => call.answer(text));
const takeCalls = () => Promise.all(ALL.map(() => llm.nextCall()));
async function answerRounds(count) {
  for (let round = 0; round < count; round++)
    for (const call of await takeCalls()) call.answer('The pad worked before.');
}

test.each([
  ['before it is claimed', { LLM_CONCURRENCY: 1 }, () => llm.nextCall()],
  ['during the first call', {}, takeCalls],
  ['between two parts', {}, () => answerRounds(1).then(takeCalls)],
  ['while the parts are combined', {}, () => answerRounds(2).then(takeCalls)],
  ['as the last answer comes', {}, () => answerRounds(3)],
  [
    'after it has landed',
    {},
    (jobs) =>
      answerRounds(3).then(() => Promise.all(jobs.map(({ session, id }) => session.settled(id)))),
  ],
])('each kind of job lands once when its worker is killed %s', async (_, settings, reachStep) => {
  const deployment = new Deployment({ ...llm.settings(), LLM_CONTEXT_WINDOW: 2048 });
  const first = await deployment.spawnServer({ JOB_LEASE_SECONDS: 2, ...settings });
  const jobs = await Promise.all(ALL.map((landing) => request(first, landing)));
  await reachStep(jobs);
  await first.end('SIGKILL');

  answerAll('The pad worked after.');
  const second = await deployment.serve();
  for (const job of jobs) await expectOneLanding(second, job);
  await second.stop();
});

test('a merge that waits for a result lands after a kill, without another call', async () => {
  answerAll('The pad worked.');
  const deployment = new Deployment(llm.settings());
  const first = await deployment.spawnServer();
  const job = await request(first, 'BranchMerged', [calls('a')]);
  expect((await job.session.settled(job.id)).status).toBe('waiting');
  await first.end('SIGKILL');

  const second = await deployment.serve();
  expect((await job.session.on(second.api).append([result('a')])).landed).toEqual([job.id]);
  await expectOneLanding(second, job);
  expect(llm.calls).toHaveLength(1);
  await second.stop();
});

test('a worker that is stopped hands its jobs back, and two that race for them call once for each', async () => {
  const deployment = new Deployment({ ...llm.settings(), JOB_LEASE_SECONDS: 3600 });
  const first = await deployment.spawnServer({ LLM_CONCURRENCY: 12 });
  const jobs = await Promise.all(range(12).map((at) => request(first, ALL[at % ALL.length])));
  await Promise.all(jobs.map(() => llm.nextCall()));
  const rivals = await Promise.all([deployment.serve(), deployment.serve()]);
  llm.reset();
  answerAll('The pad was taken over.');
  expect(await first.end('SIGTERM')).toBe(0);

  for (const job of jobs) expect((await expectOneLanding(rivals[0], job)).attempts).toBe(2);
  expect(llm.calls).toHaveLength(jobs.length);
  await Promise.all(rivals.map((server) => server.stop()));
});

test('a slow worker renews its lease, and a frozen one has its late answers refused', async () => {
  const deployment = new Deployment(llm.settings());
  const first = await deployment.spawnServer({ JOB_LEASE_SECONDS: 6 });
  const jobs = await Promise.all(ALL.map((landing) => request(first, landing)));
  const late = await takeCalls();
  await until('each lease is renewed', async () =>
    (await Promise.all(jobs.map(({ session }) => session.eventTypes()))).every((types) =>
      types.includes('JobLeaseRenewed'),
    ),
  );
  await freezeHoldingNoLock(first, deployment);

  const second = await deployment.serve({ JOB_LEASE_SECONDS: 3600 });
  const current = await takeCalls();
  for (const call of late) call.answer('The pad worked too late.');
  first.child.kill('SIGCONT');
  await until('it has given up', async () => (await first.api.metric('jobs_running')) === 0);
  for (const call of current) call.answer('The pad worked in time.');
  for (const job of jobs)
    expect((await expectOneLanding(second, job)).summary).toContain('in time');
  await Promise.all([first.end('SIGTERM'), second.stop()]);
});
