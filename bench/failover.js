// Three instances and 64 writers on one session, while real servers are killed and frozen. It checks
// that nothing is lost or repeated, and measures how long writes pause.

import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { Anabranch } from '#client';
import { startCrowd } from '../test/support/servers/crowd.js';
import {
  answersOk,
  freePort,
  needed,
  scratch,
  Server,
  startInstance,
  startRedis,
  until,
} from './servers.js';

const LONGEST_FAILOVER_SECONDS = 10;

const command = needed('ANABRANCH_TEST_ESDB_COMMAND', "the path of EventStoreDB's server program");
const redis = await startRedis();
const rows = {};

async function startNodes(count) {
  const ports = await Promise.all(Array.from({ length: 2 * count }, freePort));
  const hosts = ports.slice(0, count).map((port) => `127.0.0.1:${port}`);
  const nodes = hosts.map((host, at) => {
    const options = {
      db: join(scratch, host.replace(':', '-')),
      log: join(scratch, 'logs'),
      'node-ip': '127.0.0.1',
      'node-port': ports[at],
      'replication-ip': '127.0.0.1',
      'replication-port': ports[count + at],
      insecure: true,
      ...(count > 1 && {
        'cluster-size': count,
        'discover-via-dns': false,
        'gossip-seed': hosts.filter((other) => other !== host).join(),
      }),
    };
    const args = Object.entries(options).map(([name, value]) => `--${name}=${value}`);
    const env = { EVENTSTORE_TELEMETRY_OPTOUT: 'true', KURRENTDB_TELEMETRY_OPTOUT: 'true' };
    const server = new Server(command, args, env, () => answersOk(`http://${host}/health/live`));
    return Object.assign(server, { host });
  });
  await Promise.all(nodes.map((node) => node.start()));
  return nodes;
}

/** Waits until all three nodes are in the cluster, and returns the leader. */
function leaderOf(nodes) {
  return until('the cluster is whole', async () => {
    // A deposed leader may exit to drop writes that it had not replicated, and expects to be restarted.
    for (const node of nodes.filter(({ child }) => child.exitCode !== null)) {
      console.log('  (a node has exited, and is started again)');
      await node.start();
    }
    const gossip = fetch(`http://${nodes[0].host}/gossip`).then((response) => response.json());
    const { members } = await gossip.catch(() => ({ members: [] }));
    const inState = (wanted) => members.filter(({ isAlive, state }) => isAlive && state === wanted);
    const [leader] = inState('Leader');
    return (
      inState('Follower').length === 2 &&
      nodes.find(({ host }) => host.endsWith(`:${leader?.httpEndPointPort}`))
    );
  });
}

/** Measures writes under faults. A fault is a name and a function, which may return another that repairs it. */
async function underFaults(nodes, faultsFor) {
  const url = `esdb://${nodes.map(({ host }) => host).join()}?tls=false`;
  const instances = [];
  while (instances.length < 3)
    instances.push(
      await startInstance({ ESDB_URL: url, REDIS_URL: redis.url, JOB_LEASE_SECONDS: 10 }),
    );
  const crowd = await startCrowd(
    Anabranch,
    instances.map((instance) => instance.url),
    64,
  );

  /** Waits until every writer has completed a write that it began after `since`. */
  const allWriteAgain = (since = performance.now()) =>
    until('every writer goes on', () => {
      const recent = crowd.acknowledged
        .slice(0, crowd.count())
        .filter(({ began }) => began > since);
      return new Set(recent.map(({ content }) => content.split(':')[0])).size === 64;
    });

  for (const [name, fault] of faultsFor(instances)) {
    await allWriteAgain();
    const from = crowd.count() - 1;
    const mend = await fault();
    await allWriteAgain();
    const writes = crowd.acknowledged.slice(from);
    const longest = (values) => Math.round(values.reduce((a, b) => Math.max(a, b), 0) / 100) / 10;
    rows[name] = {
      'no write at all, s': longest(
        writes.slice(1).map(({ ended }, at) => ended - writes[at].ended),
      ),
      'slowest write, s': longest(writes.map(({ began, ended }) => ended - began)),
    };
    console.log(name, rows[name]);
    await mend?.();
  }
  await allWriteAgain();
  const { messages, merges } = await crowd.stopAndCheck();
  console.log(
    `${messages} messages are each there once, in one order, on every instance. ${merges} merges ended once.\n`,
  );
  await Promise.all([...instances, ...nodes].map((server) => server.end()));
}

const kill = async (server) => (await server.end(), () => server.start());
const freeze = (server) => (server.signal('SIGSTOP'), () => server.signal('SIGCONT'));

const [single] = await startNodes(1);
const restart = (signal) => async () => {
  await single.end(signal);
  await sleep(2000);
  await single.start();
};
await underFaults([single], (instances) => [
  ['Instance killed', () => kill(instances[0])],
  ['Redis flushed', async () => void (await redis.cli('FLUSHALL'))],
  ['Redis frozen', () => freeze(redis)],
  ['Redis killed', () => kill(redis)],
  ['Single node killed, and started 2 s later', restart('SIGKILL')],
  ['Single node stopped, and started 2 s later', restart('SIGTERM')],
]);

const cluster = await startNodes(3);
await leaderOf(cluster);
const leaderFaults = [1, 2, 3].flatMap((turn) => [
  [`Leader killed (${turn})`, async () => kill(await leaderOf(cluster))],
  [`Leader frozen (${turn})`, async () => freeze(await leaderOf(cluster))],
]);
await underFaults(cluster, () => leaderFaults);

console.table(rows);
const tooSlow = leaderFaults.filter(
  ([name]) => rows[name]['no write at all, s'] > LONGEST_FAILOVER_SECONDS,
);
for (const [name] of tooSlow)
  console.error(`${name}: writes paused for over ${LONGEST_FAILOVER_SECONDS} s.`);
process.exit(tooSlow.length > 0 ? 1 : 0);
