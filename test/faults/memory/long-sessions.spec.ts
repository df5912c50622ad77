// Sessions whose history is many times what the server's heap can hold.

import { randomUUID } from 'node:crypto';
import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from '@jest/globals';
import { Deployment } from '../../support/deployment.js';
import { claude, jsonLines } from '../../support/log-lines.js';
import { calls, range, result, turns, user } from '../../support/messages.js';

const SMALL_HEAP = { NODE_OPTIONS: '--max-old-space-size=160' };

/** Starts a server with a small heap. `restart` also deletes the snapshots, so the data is as an earlier release left it. */
async function smallServer() {
  const deployment = new Deployment();
  let server = await deployment.spawnServer({}, SMALL_HEAP);
  return {
    deployment,
    session: (key = 's') => server.api.session(key),
    async restart() {
      server.child.kill('SIGKILL');
      await server.ended;
      for (const suffix of ['', '-wal', '-shm'])
        rmSync(join(deployment.folder, `snapshots.db${suffix}`), { force: true });
      server = await deployment.spawnServer({}, SMALL_HEAP);
    },
  };
}

test('forks that each merge 10,000 messages are stored, read after a restart, and deleted', async () => {
  const { session, restart } = await smallServer();
  await session().append(turns(10_000));
  for (const at of range(70)) {
    await session().fork(`b${at}`, 'e1');
    const job = await session().post('merges', {
      branch: `b${at}`,
      sources: ['main'],
      summary: 'Found.',
    });
    expect([job.status, job.covers.length]).toEqual(['done', 9999]);
  }
  await restart();
  expect(await session().merge(['main'], { branch: 'b7', summary: 'Again.' })).toMatchObject({
    nothingNew: true,
  });
  await restart();
  expect((await session().send('DELETE', '')).status).toBe(200);
  expect((await session().send('GET', '')).status).toBe(404);
});

test('many sessions of tool calls with ids stay usable, and their ids are still known', async () => {
  const { session } = await smallServer();
  const first = {};
  for (const key of range(6).map(String)) {
    for (let batch = 0; batch < 10; batch++) {
      const messages = range(1000)
        .map(() => randomUUID())
        .flatMap((id) => [calls(id), result(id)]);
      const meta = messages.map(() => ({ id: randomUUID() }));
      first[key] ??= meta[0];
      await session(key).append(messages, { meta });
    }
  }
  for (const [key, meta] of Object.entries(first)) {
    const again = await session(key).append([user('again'), user('new')], { meta: [meta, null] });
    expect(again).toMatchObject({ skipped: [meta.id], entries: ['e20001'] });
  }
});

test('a message with 20,000 open calls is answered one call at a time', async () => {
  const { session, restart } = await smallServer();
  const ids = range(20_000).map((at) => `c${at}`);
  await session().append([calls(...ids)]);
  for (const at of range(4))
    await session().append(ids.slice(1 + at * 5000, 1 + (at + 1) * 5000).map((id) => result(id)));
  await restart();
  expect((await session().get('status')).openToolCalls.map(({ id }) => id)).toEqual(['c0']);
});

test('a long log is imported, merged in parts, and verified as a bundle', async () => {
  const { session, deployment } = await smallServer();
  const lines = range(200_002).map((at) => claude.user(`u${at}`, at > 0 ? `u${at - 1}` : null));
  expect((await session().call('POST', 'import', jsonLines(lines))).report.added).toBe(200_002);

  await session().fork('target', 'e1');
  const merge = (source) =>
    session().send('POST', 'merges', { branch: 'target', sources: [source], summary: 'Found.' });
  expect((await merge('main')).json).toMatchObject({ code: 'too_large' });
  expect((await merge('e10000')).json.covers).toHaveLength(9999);
  await session().fork('short', 'e10001');
  expect((await merge('short')).json.covers).toEqual(['e10001']);

  const bundle = join(deployment.folder, 'bundle.jsonl');
  await deployment.succeed(`export --session s --format anabranch --out ${bundle}`, {
    variables: SMALL_HEAP,
  });
  await deployment.succeed(`verify ${bundle}`, { variables: SMALL_HEAP });
});
