import { chmodSync, readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from '@jest/globals';
import { Deployment } from '../../support/deployment.js';
import { user } from '../../support/messages.js';

const modeOf = (path) => (statSync(path).mode & 0o777).toString(8);

test('with any umask, data files are private to their owner, and those that were not become so', async () => {
  const deployment = new Deployment();
  const data = (deployment.settings.DATA = join(deployment.folder, 'data'));
  deployment.node = ['sh', '-c', 'umask 0; exec "$@"', 'sh', process.execPath];
  const names = () => readdirSync(data);
  const notPrivate = () => names().filter((name) => modeOf(join(data, name)) !== '600');

  const { api } = await deployment.spawnServer();
  await api.session('s').append([user('hello')]);
  await api.get('/v1/sessions');
  await deployment.succeed('sessions use s');
  expect(names()).toEqual(
    expect.arrayContaining([
      'current-session',
      'snapshots.db-shm',
      expect.stringMatching(/^catalog.*-wal$/),
    ]),
  );
  expect([modeOf(data), notPrivate()]).toEqual(['700', []]);

  for (const name of names()) chmodSync(join(data, name), 0o666);
  await deployment.succeed('sessions set other');
  expect(notPrivate()).toEqual([]);
});
