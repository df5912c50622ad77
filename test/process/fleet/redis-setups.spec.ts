import { cpSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from '@jest/globals';
import { Deployment } from '../../support/deployment.js';
import { scratchFolder } from '../../support/folders.js';
import { range, user } from '../../support/messages.js';
import { freePort } from '../../support/servers/network.js';
import { describeWithRedis, startRedis } from '../../support/servers/redis.js';
import { until } from '../../support/waiting.js';
import { HITS, projected, redisIsUsed, windowsIn } from '../../support/windows.js';

describeWithRedis('windows in Redis', () => {
  test('of a log that was then restored from a backup are never served', async () => {
    const redis = await startRedis();
    const deployment = new Deployment({ ESDB_URL: '', REDIS_URL: redis.url, SESSION: 's' });
    const [log, backup] = [
      join(deployment.folder, 'events.db'),
      join(scratchFolder(), 'events.db'),
    ];
    const contents = async () =>
      JSON.parse((await deployment.run(['export'])).stdout).map(({ content }) => content);
    const context = async () =>
      JSON.parse((await deployment.run(['context', '--json'])).stdout).messages.map(
        ({ content }) => content,
      );
    await deployment.run(['append', 'a']);
    cpSync(log, backup);
    await deployment.run(['append', 'lost']);
    cpSync(backup, log);
    await deployment.run(['append', 'kept'], { settings: { REDIS_URL: '' } });
    expect(await context()).toEqual(['a', 'kept']);
    expect(await context()).toEqual(await contents());
  });

  test('are removed from a full Redis with their sessions, and do not fill it further', async () => {
    const redis = await startRedis();
    const server = await new Deployment({ REDIS_URL: redis.url }).serve();
    const { api } = server;
    await redisIsUsed(server);
    await projected(redis, await api.session('doomed').append([user('MARK')]));
    redis.cli('CONFIG', 'SET', 'maxmemory', '1');
    await api.session('new').append([user('a')]);
    await api.session('doomed').call('DELETE', '');
    await until(
      'it is gone',
      () => !windowsIn(redis).some((key) => redis.cli('HGETALL', key).includes('MARK')),
    );
    expect(windowsIn(redis)).toHaveLength(1);
  });

  test('are not put where the URL did not mean, and a wrong password stops the start', async () => {
    const { url } = await startRedis(['--requirepass', 'right']);
    for (const wrong of [
      url,
      url.replace('//', '//:s3cret@'),
      `${url.replace('//', '//:right@')}/99`,
    ]) {
      const { code, stderr } = await new Deployment({ REDIS_URL: wrong }).run(['sessions']);
      expect([code, stderr]).toEqual([2, expect.stringContaining('ANABRANCH_REDIS_URL')]);
      expect(stderr).not.toContain('s3cret');
    }
  });

  test('a wrong or missing password for a cluster stops the start, and the right one does not', async () => {
    const cluster = ['--cluster-enabled', 'yes', '--cluster-port', `${await freePort()}`];
    const node = await startRedis([...cluster, '--requirepass', 'right']);
    const cli = (...args) => node.cli('-a', 'right', ...args);
    cli('CLUSTER', 'ADDSLOTSRANGE', '0', '16383');
    await until('the cluster is whole', () => cli('CLUSTER', 'INFO').includes('state:ok'));
    const start = (login, others = '') =>
      new Deployment({
        REDIS_URL: `redis+cluster://${login}${new URL(node.url).host}${others}`,
      }).run(['sessions']);
    for (const wrong of [[''], [':s3cret@'], [':s3cret@', `,127.0.0.1:${await freePort()}`]]) {
      const { code, stderr } = await start(...wrong);
      expect([code, stderr]).toEqual([2, expect.stringContaining('ANABRANCH_REDIS_URL')]);
      expect(stderr).not.toContain('s3cret');
    }
    expect((await start(':right@')).code).toBe(0);
  });

  test('work on a cluster of three', async () => {
    const nodes = [];
    for (const at of range(3)) {
      nodes[at] = await startRedis([
        '--cluster-enabled',
        'yes',
        '--cluster-port',
        `${await freePort()}`,
      ]);
    }
    const addresses = nodes.map(({ url }) => new URL(url).host);
    nodes[0].cli('--cluster', 'create', ...addresses, '--cluster-yes');
    await until('the cluster is whole', () =>
      nodes.every(({ cli }) => cli('CLUSTER', 'INFO').includes('state:ok')),
    );

    const deployment = new Deployment({ REDIS_URL: `redis+cluster://${addresses.join()}` });
    const [writer, reader] = [await deployment.serve(), await deployment.serve()];
    await redisIsUsed(writer, reader);
    const counts = () => nodes.map((node) => windowsIn(node).length);
    for (const at of range(30)) await writer.api.session(`{s}${at}`).append([user(`${at}`)]);
    await until('all are written', () => counts().reduce((sum, count) => sum + count) === 30);
    expect(counts()).not.toContain(0);
    for (const at of range(30))
      expect(await reader.api.session(`{s}${at}`).contents()).toEqual([`${at}`]);
    expect(await reader.api.metric(HITS)).toBe(30);
    expect(await reader.api.all('/v1/sessions')).toHaveLength(30);

    await reader.api.send('POST', '/v1/projections/rebuild');
    expect(counts()).toEqual([0, 0, 0]);
  });
});
