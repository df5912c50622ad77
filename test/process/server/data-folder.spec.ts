import { cpSync, readdirSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from '@jest/globals';
import { Anabranch } from '#client';
import { Deployment } from '../../support/deployment.js';
import { bytesIn, scratchFolder } from '../../support/folders.js';
import { range, user } from '../../support/messages.js';
import { until } from '../../support/waiting.js';

test('processes share a folder: with one killed, each message is there once, in one order', async () => {
  const deployment = new Deployment();
  const servers = await Promise.all(range(3).map(() => deployment.spawnServer()));
  const [doomed, ...others] = servers;
  let written = 0;
  const write = async (writer) => {
    for (const at of range(25)) {
      const text = `${writer}:${at}`;
      const append = ({ url }) =>
        new Anabranch({ url, retries: 0 })
          .session('s')
          .append([user(text)], { idempotencyKey: text });
      const chosen = servers[(writer + at) % 3];
      await append(chosen).catch((error) => {
        if (chosen !== doomed) throw error;
        return append(others[0]);
      });
      if (++written === 100) doomed.child.kill('SIGKILL');
    }
  };
  await Promise.all([...range(12).map(write), deployment.run(['append', 'cli', '--session', 's'])]);

  const [first, second] = await Promise.all(others.map(({ api }) => api.session('s').contents()));
  expect(second).toEqual(first);
  expect(first).toHaveLength(12 * 25 + 1);
  for (const writer of range(12)) {
    const own = first.filter((text) => text.startsWith(`${writer}:`));
    expect(own).toEqual(range(25).map((at) => `${writer}:${at}`));
  }
});

test('1,000 appends of 1 kB with a checkpoint after each take megabytes, and a fork next to nothing', async () => {
  const deployment = new Deployment();
  const sizeAfter = async (work) => {
    const server = await deployment.serve();
    await work(server.api.session('s'));
    await server.stop();
    return statSync(join(deployment.folder, 'events.db')).size;
  };
  const grown = await sizeAfter(async (session) => {
    for (const at of range(1000)) {
      await session.append([user('x'.repeat(1000))]);
      await session.post(`checkpoints/c${at}`);
    }
  });
  expect(grown).toBeLessThan(2_200_000);
  const forked = await sizeAfter((session) =>
    Promise.all(range(100).map((at) => session.fork(`f${at}`))),
  );
  expect((forked - grown) / 100).toBeLessThan(1000);
});

test("a deleted session's text is gone from the files, and its neighbour's is not", async () => {
  const deployment = new Deployment();
  const { api } = await deployment.spawnServer();
  const doomed = api.session('doomed');
  await doomed.call('PUT', '', { title: 'MARK title', labels: ['MARK label'] });
  await doomed.append([user('MARK small'), user('MARK large '.repeat(200_000))]);
  await api.session('kept').append([user('NEIGHBOUR')]);
  await api.get('/v1/sessions');
  expect(bytesIn(deployment.folder).includes('MARK')).toBe(true);

  await doomed.call('DELETE', '');
  await until('the text is gone', () => !bytesIn(deployment.folder).includes('MARK'));
  expect(bytesIn(deployment.folder).includes('NEIGHBOUR')).toBe(true);
});

test('the catalog follows the log when it is deleted or damaged, and when an older log is put back', async () => {
  const deployment = new Deployment();
  const [log, backup] = [join(deployment.folder, 'events.db'), join(scratchFolder(), 'events.db')];
  const listed = async () =>
    JSON.parse((await deployment.run(['sessions', '--json'])).stdout).items.map(({ key }) => key);
  await deployment.run(['sessions', 'set', 'old']);
  cpSync(log, backup);
  await deployment.run(['sessions', 'set', 'lost']);
  await listed();
  const catalog = join(
    deployment.folder,
    readdirSync(deployment.folder).find((name) => name.startsWith('catalog')),
  );
  rmSync(catalog);
  expect(await listed()).toEqual(['lost', 'old']);
  writeFileSync(catalog, 'Damaged. '.repeat(500));
  expect(await listed()).toEqual(['lost', 'old']);

  cpSync(backup, log);
  await deployment.run(['sessions', 'set', 'new']);
  expect(await listed()).toEqual(['new', 'old']);
});

test('a file that is no database is reported, and left alone', async () => {
  const deployment = new Deployment();
  const text = 'Not a database, but somebody may want it. '.repeat(50);
  writeFileSync(join(deployment.folder, 'events.db'), text);
  const { code, stderr } = await deployment.run(['sessions']);
  expect([code, stderr]).toEqual([5, expect.stringContaining('events.db')]);
  expect(bytesIn(deployment.folder).toString()).toBe(text);
});
