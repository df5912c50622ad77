import { expect, test } from '@jest/globals';
import { Deployment } from '../support/deployment.js';
import { range, user } from '../support/messages.js';
import { times } from '../support/random/soak.js';
import { writeThenRead } from './processes/write-then-read.js';
import { expectIntegrity } from './processes/integrity.js';
import { describeWithSmallDisk, putOnSmallDisk } from './processes/small-disk.js';
import {
  appending,
  brief,
  expectNothingLost,
  LARGE,
  listed,
  startWriters,
} from './processes/writers.js';

describeWithSmallDisk('on a full disk', () => {
  const saysFull = expect.stringContaining('the disk is full');

  test('writes, imports and rebuilds are refused with the cause, reads go on, and room is all that it takes', async () => {
    const deployment = new Deployment({ LOG_LEVEL: 'error' });
    const disk = await putOnSmallDisk(deployment);
    const server = await deployment.spawnServer({}, { TMPDIR: deployment.folder });
    const session = server.api.session('s');
    const stored = [];

    for (const round of range(times(2, 10))) {
      await session.append([user(`before ${round}`)]);
      stored.push(`before ${round}`);
      disk.fill();
      for (const [at, text] of [`small ${round}`, `large ${round}`.padEnd(LARGE)].entries()) {
        const refusal = await session.keyed(`${round}.${at}`).refusal(...appending(text));
        expect(refusal).toMatchObject({ status: 503, detail: saysFull });
      }
      const file = JSON.stringify([user('imported')]);
      expect((await session.refusal('POST', 'import', file)).detail).toContain('ENOSPC');
      const halfRead = await writeThenRead(server.url, '/v1/sessions/s/import', 32 * 2 ** 20);
      expect(halfRead.detail).toContain('ENOSPC');
      expect(await session.contents()).toEqual(stored);

      disk.makeRoom();
      await session.keyed(`${round}.0`).call(...appending(`small ${round}`));
      stored.push(`small ${round}`);
    }

    // A rebuild, since a catalog that has caught up has nothing to write.
    disk.fill();
    const { json } = await server.api.send('POST', '/v1/projections/rebuild');
    expect(json).toMatchObject({ code: 'unavailable', detail: saysFull });
    expect(json.detail).not.toContain('delete');
    disk.makeRoom();

    await session.append([user('large'.padEnd(LARGE))]);
    expect(brief(await session.contents())).toEqual(brief([...stored, 'large'.padEnd(LARGE)]));
    expect(await listed(server)).toEqual(['s']);
    expect((await session.get('verify')).ok).toBe(true);
    await server.end('SIGKILL');
    expect(server.output.stderr).toBe('');
    await expectIntegrity(disk.copy());
  });

  test('writers that fill it themselves lose nothing, though the server is then killed', async () => {
    const deployment = new Deployment();
    const disk = await putOnSmallDisk(deployment);
    const server = await deployment.spawnServer();
    await listed(server);
    disk.fill(6_000_000);
    const writers = await startWriters(server, 's', [10_000, 50_000, 100_000]);
    for (const { ended } of writers) expect(await ended).toMatchObject({ detail: saysFull });
    await server.end('SIGKILL');

    disk.makeRoom();
    const next = await deployment.spawnServer();
    for (const writer of writers) await expectNothingLost(writer, next);
    expect(await listed(next)).toEqual(['s0', 's1', 's2']);
    await next.end('SIGKILL');
    await expectIntegrity(disk.copy());
  });

  test('a command that cannot even open the log says why', async () => {
    const deployment = new Deployment({ SESSION: 's' });
    const disk = await putOnSmallDisk(deployment);
    await deployment.succeed('append kept');
    disk.fill();
    expect(await deployment.run(['context'])).toMatchObject({ code: 5, stderr: saysFull });
    disk.makeRoom();
    expect(await deployment.succeed('context')).toContain('kept');
  });
});
