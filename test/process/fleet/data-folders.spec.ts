// The processes of a fleet, each with a data folder of its own.

import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from '@jest/globals';
import { Deployment } from '../../support/deployment.js';
import { bytesIn, scratchFolder } from '../../support/folders.js';
import { user } from '../../support/messages.js';
import { until } from '../../support/waiting.js';

const keysIn = ({ items }) => items.map(({ key }) => key);

test('a deleted session leaves the folders of a running instance, a stopped one and the command line', async () => {
  const deployment = new Deployment();
  const folders = [scratchFolder(), scratchFolder(), scratchFolder()];
  const [running, stopped, commands] = folders;
  const holdsIt = (folder) => bytesIn(folder).includes('MARK');
  const listed = async () =>
    keysIn(
      JSON.parse(await deployment.succeed('sessions --json', { settings: { DATA: commands } })),
    );
  const [writer, ...others] = await Promise.all([
    deployment.serve(),
    ...[running, stopped].map((DATA) => deployment.spawnServer({ DATA })),
  ]);
  const doomed = writer.api.session('doomed').as('MARK actor');
  await doomed.call('PUT', '', { title: 'MARK title' });
  await doomed.append([user('MARK')]);
  await doomed.post('checkpoints/MARK');
  await writer.api.session('kept').append([user('a')]);
  for (const { api } of others) {
    expect(keysIn(await api.get('/v1/sessions'))).toEqual(['doomed', 'kept']);
    expect(await doomed.on(api).contents()).toEqual(['MARK']);
  }
  expect(await listed()).toEqual(['doomed', 'kept']);
  await others[1].end('SIGTERM');
  expect(folders.map(holdsIt)).toEqual([true, true, true]);

  await doomed.as('ada').call('DELETE', '');
  await until('the running instance has let go of it', () => !holdsIt(running));
  await deployment.spawnServer({ DATA: stopped });
  await until('the restarted instance has let go of it', () => !holdsIt(stopped));
  expect(await listed()).toEqual(['kept']);
  expect(holdsIt(commands)).toBe(false);
});

test('a command deletes a session without building a catalog that would hold its names', async () => {
  const deployment = new Deployment();
  await deployment.succeed('sessions set doomed --title MARK');
  const DATA = scratchFolder();
  await deployment.succeed('sessions delete doomed --yes', { settings: { DATA } });
  const status = await deployment.succeed('projections --json', { settings: { DATA } });
  expect(JSON.parse(status).catalog.events).toBe(0);
  expect(keysIn(JSON.parse(await deployment.succeed('sessions --json')))).toEqual([]);
});

test('an instance whose data folder cannot be written keeps its catalog in a temporary file, and says so', async () => {
  // Permissions would not stop the root user, but no folder can be made beneath a file.
  const file = join(scratchFolder(), 'file');
  writeFileSync(file, '');
  const { api, output } = await new Deployment({ DATA: join(file, 'data') }).spawnServer();
  for (const key of ['doomed', 'kept']) await api.session(key).append([user('a')]);
  await api.session('doomed').call('DELETE', '');
  expect(keysIn(await api.get('/v1/sessions'))).toEqual(['kept']);
  expect(await api.session('kept').contents()).toEqual(['a']);
  expect(output.stderr).toContain('the catalog is a temporary file');
});
