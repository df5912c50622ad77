// Three instances of the real server under random faults, in simulated time. A seed decides all of it.

import { afterAll, beforeAll, describe, expect, test } from '@jest/globals';
import { Redis } from 'ioredis';
import { Dice } from '../support/random/dice.js';
import { range, user } from '../support/messages.js';
import { describeWithRedis, redisUrl } from '../support/servers/redis.js';
import { times } from '../support/random/soak.js';
import { Client, Shared } from './simulation/clients.js';
import { expectEachJobEndsOnce, untilJobsRest } from './simulation/jobs.js';
import { Replay } from './simulation/replay.js';
import { Troubles } from './simulation/troubles.js';
import { inWorld } from './simulation/world.js';

const { ANABRANCH_TEST_SEED: chosen } = process.env;
const SEEDS = chosen ? [Number(chosen)] : range(times(3, 40)).map((at) => at + 1);
const SPARE_SEEDS = 8;
const SESSIONS = ['one', 'two'];
const CLIENTS_PER_SESSION = 3;
const OPERATIONS_PER_CLIENT = 60;

/** A run that met none of these would pass, and show nothing. */
const MUST_MEET = [
  ...['refused', 'request lost', 'reply lost', 'request late', 'crash before', 'crash after'].map(
    (fault) => `log: ${fault}`,
  ),
  ...['pause', 'cutOff', 'skew', 'the model hangs', 'the model says nothing'],
  ...['loseSnapshots did harm', 'tearSnapshots did harm'],
  ...['conflict', 'a merge that was taken over'],
  ...['ok', 'stale_write', 'unavailable', 'no_answer'].map((code) => `told ${code}`),
];

class Simulation {
  lines = [];
  met = new Set();
  sessions = SESSIONS.map((key) => new Shared(key));

  constructor(world, seed) {
    Object.assign(this, { world, dice: new Dice(seed) });
  }

  trace = (line) => this.lines.push(`${this.world.clock.now} ${line}`);

  note = (what) => {
    this.met.add(what);
    this.trace(what);
  };

  /** Until a session is loaded, its contexts may come from Redis alone, so reads go first. */
  restart = async () => {
    const instance = await this.world.start();
    for (const shared of this.sessions) {
      const reader = new Client('reader', { ...this, shared, instances: [instance] });
      for (const at of range(3)) await reader.perform(`${instance.name}-${at}`, 'read');
    }
    if ((await instance.windowHits()) > 0) this.note('a window from Redis');
    return instance;
  };

  async run() {
    const { world, sessions } = this;
    world.network.onServed = ({ instance, store, method, result }) => {
      this.trace(`${instance.name} ${store} ${method}`);
      if (result === 'conflict') this.note(result);
    };
    this.instances = [await world.start(), await world.start(), await world.start()];
    for (const key of SESSIONS) await this.instances[0].api.session(key).call('PUT', '');

    const troubles = new Troubles(this);
    const clients = sessions.flatMap((shared) =>
      range(CLIENTS_PER_SESSION).map((at) => new Client(`${shared.key}${at}`, { ...this, shared })),
    );
    await Promise.all(clients.map((client) => client.run(OPERATIONS_PER_CLIENT)));
    await troubles.stop();
    await world.settle();

    for (const { key } of sessions) await untilJobsRest(world, this.instances[0].api.session(key));
    this.instances[2].crash();
    this.instances[2] = await this.restart();
    for (const shared of sessions) await this.expectAsInTheModel(shared);
    for (const instance of this.instances) {
      await this.expectCatalogOn(instance);
      await this.expectAMergeLandsOn(instance);
    }
    return this;
  }

  async expectAsInTheModel({ key, operations }) {
    const session = this.instances[0].api.session(key);
    const [events, jobs] = [await session.all('log'), await session.all('jobs')];
    expectEachJobEndsOnce(events);
    expect((await session.get('verify')).ok).toBe(true);

    const replay = new Replay({ operations, events, jobs, modelCalls: this.world.model.calls });
    for (const operation of operations) {
      if (operation.kind === 'read') replay.expectReadHolds(operation);
      else replay.expectCommandHolds(operation);
      this.met.add(`told ${operation.code}`);
    }
    const { branches, checkpoints } = replay.model;
    expect((await session.all('branches')).map(({ name }) => name).sort()).toEqual(
      [...branches.keys()].sort(),
    );
    for (const { api } of this.instances) {
      for (const [ref, path] of [...branches, ...checkpoints]) {
        const { messages, state } = await session.on(api).get('context', { ref });
        expect({ ref, messages, state }).toEqual({ ref, ...replay.contextOf(path) });
      }
    }

    const overtaken = events
      .filter(({ data }) => data.reason === 'overtaken')
      .map(({ data }) => data.job);
    const isTakenOver = ({ id, status, attempts }) =>
      status === 'done' && attempts > 1 && !overtaken.includes(id);
    if (jobs.some(isTakenOver)) this.note('a merge that was taken over');
  }

  /** The lists across sessions have missed no event. */
  async expectCatalogOn({ api }) {
    const audit = await api.all('/v1/audit');
    for (const key of SESSIONS) {
      const revisions = audit
        .filter(({ session }) => session === key)
        .map(({ revision }) => revision);
      expect(revisions.sort((a, b) => a - b)).toEqual(range(this.world.revisionOf(key) + 1));
    }
  }

  async expectAMergeLandsOn({ api, name }) {
    const session = api.session(SESSIONS[0]);
    await session.fork(name, 'main');
    await session.append([user('Epilogue.')], { branch: name });
    expect(await session.merge([name], { branch: 'main' })).toMatchObject({
      error: null,
      status: 'done',
      attempts: 1,
    });
  }
}

function simulations(redisOf, alsoMustMeet = []) {
  const simulate = (seed) =>
    inWorld((world) => new Simulation(world, seed).run(), { redis: redisOf() });
  const outcomes = new Map();
  async function outcomeOf(seed) {
    if (!outcomes.has(seed))
      outcomes.set(
        seed,
        simulate(seed).then(({ lines, met }) => ({ lines, met })),
      );
    return outcomes.get(seed);
  }

  test.each(SEEDS)('with seed %d, all is as in a model of plain lists, and all work ends', (seed) =>
    outcomeOf(seed).then(({ met }) => expect(met).toContain('told ok')),
  );

  test('a seed gives the same run again', async () => {
    const [first, { lines }] = [await outcomeOf(SEEDS[0]), await simulate(SEEDS[0])];
    const parting = lines.findIndex((line, at) => line !== first.lines[at]);
    expect([lines[parting], lines.length]).toEqual([first.lines[parting], first.lines.length]);
  });

  // Any change to the server's calls changes what a seed meets, so further seeds make up for bad luck.
  (chosen ? test.skip : test)('the seeds together meet every kind of trouble', async () => {
    const missing = new Set([...MUST_MEET, ...alsoMustMeet]);
    for (let seed = 1; missing.size > 0 && seed <= SEEDS.length + SPARE_SEEDS; seed++)
      for (const what of (await outcomeOf(seed)).met) missing.delete(what);
    expect([...missing]).toEqual([]);
  });
}

describe('three instances on one log', () => simulations(() => undefined));

describeWithRedis('three instances on one log and one Redis', () => {
  let redis;
  beforeAll(async () => {
    redis = new Redis(await redisUrl());
    await redis.ping();
  });
  afterAll(() => redis.quit());

  simulations(() => redis, ['flushRedis', 'redis: reply lost', 'a window from Redis']);
});
