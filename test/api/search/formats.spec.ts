import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { gunzipSync } from 'node:zlib';
import { expect, test } from '@jest/globals';
import { Deployment } from '../../support/deployment.js';
import { inCheckout } from '../../support/folders.js';
import { user } from '../../support/messages.js';

const textsIn = (parts) =>
  parts.flatMap((part) =>
    part.type === 'result' ? textsIn(part.parts) : part.type === 'text' ? part.text : [],
  );

test.each(['format-1', 'format-1-compacted', 'format-1-logs', 'format-1-events-2'])(
  'every message that a transcript of the log %s shows is found by its words',
  async (fixture) => {
    const deployment = new Deployment({ DIGEST_AFTER: 'off' });
    const log = gunzipSync(readFileSync(inCheckout(`test/fixtures/${fixture}/events.db.gz`)));
    writeFileSync(join(deployment.folder, 'events.db'), log);
    const { api } = await deployment.serve();
    let checked = 0;
    for (const { key } of await api.all('/v1/sessions')) {
      const session = api.session(key);
      for (const { name: ref } of await session.all('branches')) {
        for (const { id, kind, messages } of (await session.get('transcript', { ref })).items) {
          const shown = messages.filter(({ role }) => kind === 'message' || role === 'assistant');
          const [q] =
            /\p{L}{2,20}(?= |$)/u.exec(shown.flatMap(({ parts }) => textsIn(parts)).join(' ')) ??
            [];
          if (q === undefined) continue;
          const found = (await session.all('search', { q, ref })).map(({ entry }) => entry);
          // The new version of an edited message is stored in the entry of the line that edited it.
          const isEdited = !JSON.stringify(await session.get(`entries/${id}`)).includes(q);
          const entry = isEdited ? expect.any(String) : id;
          expect([key, ref, q, found]).toEqual([key, ref, q, expect.arrayContaining([entry])]);
          checked++;
        }
      }
    }
    expect(checked).toBeGreaterThan(3);
  },
);

test('a message that Codex writes twice is one hit, with the time of its line', async () => {
  const session = (await new Deployment().serve()).api.session();
  const timestamp = '2025-01-02T03:04:05.000Z';
  const echo = (message) => ({
    timestamp,
    type: 'event_msg',
    payload: { type: 'user_message', message },
  });
  const full = (text) => ({
    timestamp,
    type: 'response_item',
    payload: { type: 'message', ...user([{ type: 'input_text', text }]) },
  });
  const lines = [
    echo('first stoat'),
    full('first stoat'),
    full('second stoat'),
    echo('second stoat'),
  ];
  await session.post(
    'import?format=codex',
    lines.map((line) => `${JSON.stringify(line)}\n`).join(''),
  );
  expect(await session.all('search', { q: 'stoat', until: timestamp })).toMatchObject([
    { entry: 'e3', time: timestamp },
    { entry: 'e2', time: timestamp },
  ]);
});
