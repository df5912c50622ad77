import { readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from '@jest/globals';
import { Deployment } from '../../support/deployment.js';
import { assistant, range, user } from '../../support/messages.js';

const indexFiles = ({ folder }) =>
  readdirSync(folder)
    .filter((name) => name.startsWith('search-'))
    .sort()
    .map((name) => join(folder, name));
const indexBytes = (deployment) =>
  Buffer.concat(indexFiles(deployment).map((file) => readFileSync(file)));

const append = (deployment, key, message) =>
  deployment.succeed(`append -s ${key}`, { input: JSON.stringify(message) });

test('the command searches all sessions or one, and keeps escape codes from the terminal', async () => {
  const deployment = new Deployment();
  await append(deployment, 'a', user('a narwhal \x1b]0;title\x07 \u202e here'));
  await append(deployment, 'b', assistant('one more narwhal'));
  expect(indexFiles(deployment)).toEqual([]);
  const lines = (await deployment.succeed('search narwhal')).split('\n');
  expect(lines).toEqual([
    expect.stringMatching(/^b e1 assistant on main, 2\d{3}-/),
    '  one more narwhal',
    expect.stringMatching(/^a e1 user on main, /),
    expect.stringMatching(/^ {2}a narwhal [ -~]+ here$/),
    '',
  ]);
  const { items } = JSON.parse(
    await deployment.succeed('search narwhal -s a --ref main --role user --json'),
  );
  expect(items).toMatchObject([{ session: 'a', entry: 'e1' }]);

  const refused = await deployment.run(['search', 'narwhal', '--more']);
  expect(refused.stderr).toMatch(/unknown option '--more'[^]*Put -- before/);
  expect(await deployment.succeed('search -- narwhal --more')).toContain('one more narwhal');

  // A command that deletes a session purges an index that it has not used.
  expect(indexBytes(deployment).includes('narwhal')).toBe(true);
  await deployment.succeed('sessions delete b --yes');
  expect(indexBytes(deployment).includes('more')).toBe(false);
  expect(await deployment.succeed('search more')).toBe('Nothing found.\n');
});

test('two servers on one folder see each write once, also after the index is damaged or deleted', async () => {
  const deployment = new Deployment();
  const servers = await Promise.all([deployment.spawnServer(), deployment.spawnServer()]);
  const counts = () =>
    Promise.all(
      servers.map(async ({ api }) => (await api.all('/v1/search', { q: 'walrus' })).length),
    );
  await Promise.all(
    range(6).map(async (writer) => {
      const [own, other] = writer % 2 ? servers : servers.toReversed();
      for (const at of range(5)) {
        await own.api.session(`s${writer}`).append([user(`walrus w${writer}n${at}`)]);
        expect((await other.api.get(`/v1/search?q=w${writer}n${at}`)).items).toHaveLength(1);
      }
    }),
  );
  expect(await counts()).toEqual([30, 30]);

  for (const file of indexFiles(deployment)) rmSync(file);
  expect(await counts()).toEqual([30, 30]);

  for (const server of servers) server.child.kill();
  await Promise.all(servers.map(({ ended }) => ended));
  const [file] = indexFiles(deployment);
  // The first pages stay whole, so that the damage shows only in a query.
  writeFileSync(file, readFileSync(file).fill(0xff, 4096 * 3));
  const { items } = JSON.parse(await deployment.succeed('search walrus -n 50 --json'));
  expect(items).toHaveLength(30);
});
