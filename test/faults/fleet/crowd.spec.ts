import { expect, test } from '@jest/globals';
import { Anabranch } from '#client';
import { startCrowd } from '../../support/servers/crowd.js';
import { Deployment } from '../../support/deployment.js';
import { esdbUrl } from '../../support/servers/esdb.js';
import { range } from '../../support/messages.js';
import { freePort, startProxy } from '../../support/servers/network.js';
import { describeWithRedis, startRedis } from '../../support/servers/redis.js';
import { until } from '../../support/waiting.js';

describeWithRedis('three instances and 64 writers on one session', () => {
  test('lose nothing and repeat nothing, whatever fails', async () => {
    const [redis, store] = [await startRedis(), await startProxy(await esdbUrl())];
    const deployment = new Deployment({
      ESDB_URL: store.url,
      REDIS_URL: redis.url,
      // Longer than an outage, since a job that loses three leases fails.
      JOB_LEASE_SECONDS: 15,
      LOG_LEVEL: 'error',
    });
    const ports = await Promise.all(range(3).map(freePort));
    const servers = await Promise.all(ports.map((PORT) => deployment.spawnServer({ PORT })));
    const crowd = await startCrowd(
      Anabranch,
      servers.map(({ url }) => url),
      64,
    );

    async function writesGoOn() {
      const wanted = crowd.count() + 200;
      await until('writes go on', () => crowd.count() >= wanted);
    }
    const replace = (at) => async () => {
      await servers[at].end('SIGKILL');
      await writesGoOn();
      expect(servers[at].output.stderr).toBe('');
      servers[at] = await deployment.spawnServer({ PORT: ports[at] });
    };
    const outage = (fault) => async () => {
      store.set(fault);
      await until(
        'it is noticed',
        async () => (await servers[0].api.send('GET', '/ready')).status === 503,
      );
      store.set('pass');
    };

    for (const step of [
      () => redis.cli('FLUSHALL'),
      () => redis.server.child.kill('SIGSTOP'),
      () => redis.server.child.kill('SIGCONT'),
      outage('cut'),
      replace(0),
      () => redis.server.end('SIGKILL'),
      replace(1),
      () => redis.start(),
      outage('lose answers'),
    ]) {
      await writesGoOn();
      await step();
    }
    await writesGoOn();
    expect((await crowd.stopAndCheck()).merges).toBeGreaterThan(10);
    expect(servers.map(({ output }) => output.stderr)).toEqual(['', '', '']);
  });
});
