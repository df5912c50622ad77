import { describe, expect, test } from '@jest/globals';
import { Deployment } from '../support/deployment.js';
import { esdbName, esdbUrl } from '../support/servers/esdb.js';
import { range } from '../support/messages.js';
import { startProxy } from '../support/servers/network.js';
import { describeWithRedis, redisUrl } from '../support/servers/redis.js';
import { times } from '../support/random/soak.js';
import { until } from '../support/waiting.js';
import { anomaliesIn } from './processes/list-checker.js';
import { ListClients, VALUE_PREFIX } from './processes/list-clients.js';

const ROUNDS = times(3, 15);
/** A signal can come just after the answers have left, so it is sent again until it has hit. */
const MOST_TRIES = 10;

const isStored = ({ kind, outcome }) => kind === 'append' && outcome === 'ok';

/** Each fault gives the writes that it may have hit, once they have ended. */
const FAULTS = {
  async kill({ clients, deployment, logs }, at) {
    const server = clients.servers[at];
    const writes = await signalAmidWrites(clients, server, 'SIGKILL');
    await server.ended;
    logs.push(server.output.stderr);
    clients.servers[at] = await deployment.spawnServer();
    await until('they have ended', () => writes.every(({ outcome }) => outcome));
    return writes.filter(({ outcome }) => outcome === 'unknown');
  },

  async freeze({ clients }, at) {
    const server = clients.servers[at];
    const writes = await signalAmidWrites(clients, server, 'SIGSTOP');
    await clients.progress(40);
    // It wakes to these with a session that the others have moved on.
    clients.visit(server);
    const held = writes.filter(({ outcome }) => !outcome);
    server.child.kill('SIGCONT');
    clients.returnTo(server);
    return held;
  },
};

function signalAmidWrites(clients, server, signal) {
  return until('it has writes in flight', () => {
    const writes = clients.writesOn(server);
    if (writes.length === 0) return false;
    server.child.kill(signal);
    clients.leave(server);
    return writes;
  });
}

/** As a process that has just started finds them in the log. The others' reads join the history. */
async function finalLists({ clients, deployment }) {
  const { api } = await deployment.spawnServer({ REDIS_URL: '' });
  const lists = {};
  for (const key of clients.sessions) {
    const session = api.session(key);
    expect((await session.get('verify')).ok).toBe(true);
    for (const { name } of await session.all('branches')) {
      const list = `${key}/${name}`;
      lists[list] = await session.contents(name);
      await Promise.all(clients.servers.map((server) => clients.readOn(server, list)));
    }
  }
  return lists;
}

async function expectNoAnomaly(settings, disturbStore = () => undefined) {
  const deployment = new Deployment({ ...settings, LOG_LEVEL: 'error' });
  const clients = new ListClients(await Promise.all(range(3).map(() => deployment.spawnServer())));
  const run = { deployment, clients, logs: [] };
  const writesGoOn = async () => {
    await clients.progress(30, isStored);
    expect(clients.surprises.slice(0, 3)).toEqual([]);
  };

  clients.start();
  try {
    for (const round of range(ROUNDS)) {
      for (const [name, fault] of Object.entries(FAULTS)) {
        let hit = [];
        for (let tries = 0; hit.length === 0 && tries < MOST_TRIES; tries++) {
          await writesGoOn();
          hit = await fault(run, (round + tries) % 3);
        }
        expect({ name, hitWrites: hit.length > 0 }).toEqual({ name, hitWrites: true });
      }
      await disturbStore(writesGoOn);
    }
    await writesGoOn();
  } finally {
    await clients.stop();
  }

  const lists = await finalLists(run);
  expect(anomaliesIn(clients.history, lists).slice(0, 3)).toEqual([]);
  expect(clients.surprises).toEqual([]);
  expect([...run.logs, ...clients.servers.map(({ output }) => output.stderr)].join('')).toBe('');
  expect(clients.history.map(({ kind, outcome }) => `${kind} ${outcome}`)).toEqual(
    expect.arrayContaining(['append ok', 'append failed', 'fork ok', 'read ok']),
  );
}

describe('eight clients append to lists on three instances, which are killed and frozen', () => {
  test('on SQLite', () => expectNoAnomaly({}));

  describeWithRedis(`on ${esdbName} with Redis`, () => {
    test('while answers to appends are lost on their way from the store', async () => {
      const store = await startProxy(await esdbUrl());
      const settings = { ESDB_URL: store.url, REDIS_URL: await redisUrl() };
      await expectNoAnomaly(settings, async (writesGoOn) => {
        // Many, since only an append that won its race and has no key would show a duplicate.
        for (let lost = 0; lost < 12; lost++) await store.loseAnswerTo(VALUE_PREFIX);
        await writesGoOn();
      });
    });
  });
});
