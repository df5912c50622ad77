import { readFileSync } from 'node:fs';
import { expect, test } from '@jest/globals';
import { fillWithEverything } from '../../support/busy-session.js';
import { Deployment } from '../../support/deployment.js';
import { bytesIn } from '../../support/folders.js';
import { user } from '../../support/messages.js';
import { hasRedis, startRedis } from '../../support/servers/redis.js';
import { until } from '../../support/waiting.js';

const MARKER = 'xyzzy';

async function everyAnswer({ url }, key) {
  const { paths } = await (await fetch(`${url}/openapi.json`)).json();
  const reads = Object.keys(paths).filter((path) => paths[path].get && !path.endsWith('events'));
  const urls = reads.map((path) => url + path.replace('{key}', key).replace(/\{\w+\}/, 'e2'));
  urls.push(`${url}/v1/sessions/${key}/export?format=anabranch`);
  return (await Promise.all(urls.map(async (one) => (await fetch(one)).text()))).join('\n');
}

test('after a delete, its text is in no answer, no Redis key and no SQLite file, and a rebuild does not bring it back', async () => {
  const redis =
    globalThis.ON_FLEET_STORES && hasRedis && (await startRedis(['--rdbcompression', 'no']));
  const deployment = new Deployment(redis ? { REDIS_URL: redis.url } : {});
  const servers = await Promise.all([deployment.spawnServer(), deployment.spawnServer()]);
  const [{ api }] = servers;
  function stored() {
    if (!redis) return bytesIn(deployment.folder);
    redis.cli('SAVE');
    return Buffer.concat([
      bytesIn(deployment.folder),
      readFileSync(`${redis.cli('CONFIG', 'GET', 'dir').split('\n')[1]}/dump.rdb`),
    ]);
  }
  const answers = async () =>
    (await Promise.all(servers.map((one) => everyAnswer(one, 'doomed')))).join();

  const [doomed, neighbour] = [api.session('doomed'), api.session('neighbour')];
  await neighbour.append([user('stays')]);
  await fillWithEverything(doomed, MARKER);
  await neighbour.append([user('too')]);
  expect(await answers()).toContain(MARKER);
  await until('the stores hold it', () => stored().includes(MARKER));

  await doomed.as('ada').call('DELETE', '');
  expect(await answers()).not.toContain(MARKER);
  await until('the stores have let go of it', () => !stored().includes(MARKER));

  await api.send('POST', '/v1/projections/rebuild');
  expect(await answers()).not.toContain(MARKER);
  expect(await api.all('/v1/audit', { prefix: 'doomed' })).toMatchObject([
    { type: 'SessionDeleted', actor: { id: 'ada' } },
  ]);
  await until('the rebuilt catalog has let go of it', () => !stored().includes(MARKER));
  expect(await neighbour.contents()).toEqual(['stays', 'too']);
  for (const { output } of servers) expect(output.stdout + output.stderr).not.toContain(MARKER);
});
