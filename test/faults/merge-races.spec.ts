// A merge's worker against another worker, its caller and its model, at every step of the race.

import { expect, test } from '@jest/globals';
import { turns, user } from '../support/messages.js';
import { LEASE_MS } from './simulation/instance.js';
import { expectEachJobEndsOnce, untilJobsRest } from './simulation/jobs.js';
import { inWorld } from './simulation/world.js';

/** Each race is run a millisecond later than the last, until the worker wins. A call takes two. */
const LATEST_MS = 50;
/** For a worker that wakes to try all that it still can. */
const AFTERMATH_MS = 3000;

async function forked({ api }, key) {
  const session = api.session(key);
  await session.append(turns(2));
  await session.fork('side', 'main');
  await session.append(turns(2, { from: 3 }), { branch: 'side' });
  return session;
}

const requestMerge = async (session, { api }) =>
  (await session.on(api).post('merges', { sources: ['side'] })).id;

const nextCall = (world, count) =>
  world.until('the model is called', () => world.model.calls[count]);

const proseOf = (summary) => summary?.split('\n')[0];

/** Gives the job and the target's contents, once nothing more can happen. */
async function ended(world, session, id) {
  await untilJobsRest(world, session);
  await world.sleep(AFTERMATH_MS);
  expectEachJobEndsOnce(await session.all('log'));
  expect((await session.get('verify')).ok).toBe(true);
  return {
    job: await session.get(`jobs/${id}`),
    contents: (await session.contents()).map(proseOf),
  };
}

test.each(['while its successor waits for the model', 'after its successor has landed the merge'])(
  'a worker that is paused at any moment, and wakes %s, lands nothing',
  (when) =>
    inWorld(async (world) => {
      const [sleeper, successor] = [await world.start({ sweeps: false }), await world.start()];
      const modelMs = when.startsWith('while') ? 3 * LEASE_MS : 1;
      world.model.respond = (call) =>
        call.instance === sleeper
          ? call.answer('The sleeper found m4.')
          : call.answer('The successor found m4.', modelMs);

      const seen = new Set();
      for (let ms = 0; !seen.has('in time') && ms < LATEST_MS; ms++) {
        const session = await forked(successor, `paused after ${ms}`);
        const id = await requestMerge(session, sleeper);
        await world.sleep(ms);
        world.clock.pause(sleeper);
        await world.sleep(LEASE_MS + 2000);
        const before = await session.get(`jobs/${id}`);
        world.clock.resume(sleeper);

        const { job, contents } = await ended(world, session, id);
        const wasInTime = proseOf(before.summary) === 'The sleeper found m4.';
        expect(job).toMatchObject({ status: 'done', attempts: before.attempts });
        expect(contents).toEqual([
          'm1',
          'm2',
          expect.any(String),
          wasInTime ? 'The sleeper found m4.' : 'The successor found m4.',
        ]);
        seen.add(wasInTime ? 'in time' : `${before.status} in attempt ${job.attempts}`);
      }
      const status = modelMs > 1 ? 'running' : 'done';
      expect([...seen]).toEqual([`${status} in attempt 1`, `${status} in attempt 2`, 'in time']);
    }),
);

const PAIR = [expect.any(String), 'I found m3 and m4.'];

/** What another instance does, and what the target holds if that is stored first, or second. */
const MOVES = {
  'an append': {
    move: (session) => session.append(turns(2, { from: 5 })),
    first: { status: 'done', contents: ['m1', 'm2', 'm5', 'm6', ...PAIR] },
    second: { status: 'done', contents: ['m1', 'm2', ...PAIR, 'm5', 'm6'] },
  },
  'a rewind': {
    move: (session) => session.restore('e1'),
    first: { status: 'failed', contents: ['m1'] },
    second: { status: 'done', contents: ['m1'] },
  },
  'a cancellation': {
    move: (session, id) => session.send('POST', `jobs/${id}/cancel`),
    first: { status: 'cancelled', contents: ['m1', 'm2'] },
    second: { status: 'done', contents: ['m1', 'm2', ...PAIR] },
  },
  'a merge of the same source': {
    move: (session) => session.post('merges', { sources: ['side'], strategy: 'verbatim' }),
    first: { status: 'done', contents: ['m1', 'm2', 'm3', 'm4'] },
    second: { status: 'done', contents: ['m1', 'm2', ...PAIR] },
  },
  'a merge of a part of the source': {
    move: (session) => session.post('merges', { sources: ['side~1'], strategy: 'verbatim' }),
    first: { status: 'done', contents: ['m1', 'm2', 'm3', 'I found m4.', expect.any(String)] },
    second: { status: 'done', contents: ['m1', 'm2', ...PAIR] },
  },
};

test.each(Object.entries(MOVES))('%s comes wholly before a merge or wholly after it', (_, race) =>
  inWorld(async (world) => {
    const [worker, rival] = [
      await world.start({ sweeps: false }),
      await world.start({ sweeps: false }),
    ];
    world.model.respond = (call) =>
      call.answer(
        /record starts here.*m3/.test(call.prompt) ? 'I found m3 and m4.' : 'I found m4.',
        10,
      );

    const seen = new Set();
    for (let ms = 0; !seen.has('second') && ms < LATEST_MS; ms++) {
      const session = await forked(rival, `moved after ${ms}`);
      const id = await requestMerge(session, worker);
      await world.sleep(ms);
      await race.move(session.as('rival'), id);

      const { job, contents } = await ended(world, session, id);
      const events = await session.all('log');
      const moved = events.findIndex(({ actor }) => actor.id === 'rival');
      const landed = events.findIndex(
        ({ type, data }) => type === 'BranchMerged' && data.job === id,
      );
      const order = moved >= 0 && (landed < 0 || moved < landed) ? 'first' : 'second';
      expect({ ms, status: job.status, contents }).toEqual({ ms, ...race[order] });
      seen.add(order);
    }
    expect([...seen]).toEqual(['first', 'second']);
  }),
);

test('a summary of a deleted session does not land in the next one with its key', () =>
  inWorld(async (world) => {
    const [sleeper, other] = [await world.start({ sweeps: false }), await world.start()];
    const session = await forked(other, 'reused');
    await requestMerge(session, sleeper);
    const late = await nextCall(world, 0);
    world.clock.pause(sleeper);
    late.answer('I found m4 in the deleted session.');

    await session.call('DELETE', '');
    const id = await requestMerge(await forked(other, 'reused'), other);
    const current = await nextCall(world, 1);
    world.clock.resume(sleeper);
    current.answer('I found m3 and m4.', AFTERMATH_MS);

    expect((await ended(world, session, id)).contents).toEqual(['m1', 'm2', ...PAIR]);
    expect(world.log.holds('I found m4 in the deleted session.')).toBe(false);
  }));

test('a model that hangs fails the merge once, with no second worker, and its late answers are lost', () =>
  inWorld(async (world) => {
    const settings = { llmTimeoutSeconds: (2 * LEASE_MS) / 1000, llmRetries: 1 };
    const [worker, rival] = [await world.start(settings), await world.start(settings)];
    const session = await forked(rival, 'hanging');
    const id = await requestMerge(session, worker);
    await nextCall(world, 0);
    await session.append([user('Meanwhile.')]);
    await untilJobsRest(world, session);
    for (const call of world.model.calls) call.answer('I found m4 too late.');

    const { job, contents } = await ended(world, session, id);
    expect(job).toMatchObject({ status: 'failed', attempts: 1, summary: null });
    expect(job.error.detail).toContain('did not answer');
    expect(world.model.calls.map(({ signal }) => signal.aborted)).toEqual([true, true]);
    expect(contents).toEqual(['m1', 'm2', 'Meanwhile.']);
  }));
