// The OpenAPI document types each event. The released logs hold every type, so they are checked against it.

import { existsSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { gunzipSync } from 'node:zlib';
import { expect, test } from '@jest/globals';
import { z } from 'zod';
import { EVENT_TYPES } from '#domain';
import { Deployment } from '../support/deployment.js';
import { inCheckout } from '../support/folders.js';

const logs = readdirSync(inCheckout('test/fixtures'))
  .map((folder) => inCheckout(`test/fixtures/${folder}/events.db.gz`))
  .filter((log) => existsSync(log));

test('every stored event fits the schema of its type, and no event fits without its data', async () => {
  const types = new Set();
  for (const log of logs) {
    const deployment = new Deployment({ DIGEST_AFTER: 'off' });
    writeFileSync(join(deployment.folder, 'events.db'), gunzipSync(readFileSync(log)));
    const { api, url } = await deployment.serve();
    const text = await (await fetch(`${url}/openapi.json`)).text();
    const { schemas } = JSON.parse(
      text.replaceAll('#/components/schemas/', '#/definitions/'),
    ).components;
    for (const event of await api.all('/v1/audit')) {
      const $ref = schemas.Event.discriminator.mapping[event.type];
      const schema = z.fromJSONSchema(
        { $ref, definitions: schemas },
        { defaultTarget: 'openapi-3.0' },
      );
      expect([event.type, schema.safeParse(event).error?.issues]).toEqual([event.type, undefined]);
      expect(schema.safeParse({ ...event, data: { branch: 1, title: 1 } }).success).toBe(false);
      types.add(event.type);
    }
  }
  expect([...types].sort()).toEqual(EVENT_TYPES.toSorted());
});
