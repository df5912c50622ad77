import { expect, test } from '@jest/globals';
import { Deployment } from '../support/deployment.js';
import { freezeHoldingLock } from '../support/servers/freezing.js';
import { range, user } from '../support/messages.js';
import { times } from '../support/random/soak.js';
import { expectIntegrity } from './processes/integrity.js';
import { appending, expectNothingLost, LARGE, listed, startWriters } from './processes/writers.js';

test('a server that is killed inside a transaction leaves each command whole or absent', async () => {
  const deployment = new Deployment();
  let server = await deployment.spawnServer();
  const keys = [];
  for (const round of range(times(2, 15))) {
    const writers = await startWriters(server, `s${round}-`, [10, 10, 100_000, LARGE]);
    keys.push(...writers.map(({ session }) => session.key));
    await listed(server);
    await freezeHoldingLock(server, deployment);
    await server.end('SIGKILL');

    server = await deployment.spawnServer();
    for (const writer of writers) await expectNothingLost(writer, server);
    expect(await listed(server)).toEqual(keys.toSorted());
  }
  await server.end('SIGKILL');
  await expectIntegrity(deployment.folder);
});

test("a frozen server that holds the write lock has the others' writes refused, until it wakes or dies", async () => {
  const deployment = new Deployment();
  const [holder, other] = await Promise.all([deployment.spawnServer(), deployment.spawnServer()]);
  const session = other.api.session('other');
  await session.append([user('a')]);
  const writers = await startWriters(holder, 'held', [100_000, 100_000]);

  await freezeHoldingLock(holder, deployment);
  const refused = session.refusal(...appending('never'));
  expect(await session.contents()).toEqual(['a']);
  expect(await listed(other)).toEqual(['held0', 'held1', 'other']);
  expect(await refused).toMatchObject({
    code: 'unavailable',
    detail: expect.stringContaining('another process keeps it locked'),
  });
  holder.child.kill('SIGCONT');
  await session.append([user('b')]);

  await freezeHoldingLock(holder, deployment);
  await holder.end('SIGKILL');
  await session.append([user('c')]);
  expect(await session.contents()).toEqual(['a', 'b', 'c']);
  for (const writer of writers) await expectNothingLost(writer, other);
  await expectIntegrity(deployment.folder);
});
