// A log whose events add up to more than the heap of the server that has to build its catalog.

import { readdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from '@jest/globals';
import { Deployment } from '../../support/deployment.js';
import { calls, range } from '../../support/messages.js';

const SESSIONS = 130;

test('the catalog is built from large events, and the audit lists them all', async () => {
  const deployment = new Deployment();
  const writer = await deployment.serve();
  // An event lists the ids of its tool calls. The smaller events fit their records, and the larger ones are in chunks.
  for (const at of range(SESSIONS))
    await writer.api.session(`s${at}`).append([calls('x'.repeat(at % 4 ? 1_200_000 : 400_000))]);
  await writer.stop();
  for (const name of readdirSync(deployment.folder))
    if (name.startsWith('catalog-')) rmSync(join(deployment.folder, name));

  const { api } = await deployment.spawnServer({}, { NODE_OPTIONS: '--max-old-space-size=128' });
  expect(await api.all('/v1/sessions')).toHaveLength(SESSIONS);
  const audit = await api.all('/v1/audit');
  expect(new Set(audit.map(({ session, revision }) => `${session}@${revision}`)).size).toBe(
    2 * SESSIONS,
  );
  expect(audit).toHaveLength(2 * SESSIONS);
});
