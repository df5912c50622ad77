import { beforeAll, expect, test } from '@jest/globals';
import pLimit from 'p-limit';
import { Deployment } from '../../support/deployment.js';
import { range, user } from '../../support/messages.js';
import { until } from '../../support/waiting.js';

let deployment;
let server;
let api;
beforeAll(async () => {
  deployment = new Deployment();
  server = await deployment.serve();
  ({ api } = server);
  for (const key of ['b', 'a', 'gone']) {
    const session = api.session(key).as('ada');
    await session.append([user('a')]);
    await session.post('checkpoints/one', { notes: { task: `of ${key}` } });
    await session.post('checkpoints/dropped');
    await session.call('DELETE', 'checkpoints/dropped');
    await session.as('bo').fork('side');
    await session.append([user('b')], { branch: 'side' });
    await session.as('cy').merge(['side']);
  }
  await api.session('gone').as('di').call('DELETE', '');
  await pLimit(64).map(range(1200), (at) =>
    api
      .session('busy')
      .as(`w${at % 600}`)
      .append([user('x')]),
  );
});

const nameOf = ({ session, revision }) => `${session}@${revision}`;

test('the checkpoints of all sessions are listed, with their notes', async () => {
  expect(await api.all('/v1/checkpoints', { limit: 1 })).toMatchObject([
    { session: 'a', name: 'one', entry: 'e1', notes: { task: 'of a' } },
    { session: 'b', name: 'one', notes: { task: 'of b' } },
  ]);
  expect(await api.all('/v1/checkpoints', { prefix: 'b' })).toHaveLength(1);
});

test('the audit holds every log, oldest first, and of a deleted session only who deleted it', async () => {
  const logs = await Promise.all(
    ['b', 'a', 'gone', 'busy'].map((key) => api.session(key).all('log')),
  );
  const audit = await api.all('/v1/audit', { limit: 400 });
  const times = audit.map(({ time }) => time);
  expect(times).toEqual(times.toSorted());
  for (const log of logs)
    expect(audit.filter(({ session }) => session === log[0].session)).toEqual(log);
  expect(audit).toHaveLength(logs.flat().length);
  expect(logs[2]).toMatchObject([{ type: 'SessionDeleted', actor: { id: 'di' } }]);
});

test('each filter of the audit gives what filtering all of it gives', async () => {
  const audit = await api.all('/v1/audit');
  const [since, last] = [audit[5].time, audit[15].time];
  for (const [filter, matches] of [
    [{ type: 'BranchForked' }, ({ type }) => type === 'BranchForked'],
    [{ branch: 'side' }, ({ branch }) => branch === 'side'],
    [{ actor: 'w599' }, ({ actor }) => actor.id === 'w599'],
    [{ actor: 'cy' }, ({ data }) => data.requestedBy?.id === 'cy'],
    [{ after: 3 }, ({ revision }) => revision > 3],
    [{ since, until: last }, ({ time }) => time >= since && time <= last],
  ]) {
    const expected = audit.filter(matches).map(nameOf);
    expect(expected.length).toBeGreaterThan(1);
    expect((await api.all('/v1/audit', { ...filter, limit: 3 })).map(nameOf)).toEqual(expected);
  }
});

test('a rebuild shows its progress, gives the same lists, and brings back nothing deleted', async () => {
  const lists = () =>
    Promise.all(['sessions', 'checkpoints', 'audit'].map((list) => api.all(`/v1/${list}`)));
  const before = await lists();
  const { code, stdout } = await deployment.run(['projections', 'rebuild', '--url', server.url]);
  expect([code, stdout]).toEqual([0, expect.stringContaining('100% of the log')]);
  expect(await lists()).toEqual(before);
});

test('with no server, the status shows the lag, and a rebuild ends it', async () => {
  await until('the catalog is up to date', async () => {
    const { catalog } = await api.get('/v1/projections');
    return catalog.upToDate;
  });
  await server.stop();
  await deployment.run(['append', 'late', '--session', 'a']);
  const status = async () =>
    JSON.parse((await deployment.run(['projections', '--json'])).stdout).catalog;
  expect(await status()).toMatchObject({ eventsBehind: 1, upToDate: false });
  expect((await deployment.run(['projections', 'rebuild'])).stderr).toContain('Rebuilding: 0%');
  expect(await status()).toMatchObject({ eventsBehind: 0, lagSeconds: 0, upToDate: true });
});
