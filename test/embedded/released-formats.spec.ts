// Each folder of test/fixtures holds a log as a release wrote it, and what that release answered.
// They are never made again: a change of format adds a folder.

import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { gunzipSync } from 'node:zlib';
import { expect, test } from '@jest/globals';
import { Deployment } from '../support/deployment.js';
import { inCheckout } from '../support/folders.js';
import { user } from '../support/messages.js';

/** What is resumed is estimated when it is asked for. Other counts are in the log, and must stay. */
const withoutTokens = (name, value) => (name === 'tokens' ? undefined : value);

test.each(readdirSync(inCheckout('test/fixtures')))('a log in %s opens whole', async (format) => {
  const unpacked = (name) =>
    gunzipSync(readFileSync(inCheckout(`test/fixtures/${format}/${name}.gz`)));
  // Their sessions have long been idle, and a digest would add to the log.
  const deployment = new Deployment({ DIGEST_AFTER: 'off' });
  writeFileSync(join(deployment.folder, 'events.db'), unpacked('events.db'));
  const { api } = await deployment.serve();

  const exchanges = JSON.parse(unpacked('exchanges.json'));
  expect(exchanges.length).toBeGreaterThan(20);
  for (const { request, text } of exchanges) {
    if (request[1].includes('/export')) {
      const file = await (await fetch(api.url + request[1])).arrayBuffer();
      // As `text` was taken: without a byte-order mark.
      expect(new TextDecoder().decode(file)).toBe(text);
      continue;
    }
    const answer = await api.send(...request);
    const reviver = request[1].includes('resume') ? withoutTokens : undefined;
    expect(answer.json).toMatchObject(JSON.parse(text, reviver));
  }
  const session = api.session('kept');
  await session.append([user('and it takes more')], { branch: 'main' });
  expect((await session.get('verify')).ok).toBe(true);
});
