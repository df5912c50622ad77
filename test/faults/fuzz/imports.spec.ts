// A changed file is refused with its cause and stores nothing, or is imported with nothing lost.

import { readFileSync } from 'node:fs';
import { gunzipSync } from 'node:zlib';
import { beforeAll, expect, test } from '@jest/globals';
import fc from 'fast-check';
import { bundleOf, partsOf } from '../../support/bundles.js';
import { Deployment } from '../../support/deployment.js';
import { inCheckout } from '../../support/folders.js';
import { fuzz } from './fuzzing.js';
import { jsonLines } from '../../support/log-lines.js';
import { edit, edited, splice, spliced } from './mutations.js';
import { DOCUMENTS, LINES } from '../../support/logs/transcripts.js';

let server;
beforeAll(
  async () =>
    (server = await new Deployment({ LOG_LEVEL: 'error', DIGEST_AFTER: 'off' }).spawnServer()),
);

const READS = [
  ...['context', 'transcript', 'graph?full=true', 'context?for=anthropic&maxTokens=60'],
  ...['context?for=openai-chat', 'export?format=markdown', 'export?format=claude-code'],
];

/** A conversion may be refused, but nothing may fail or break off. */
async function expectReadable({ key }) {
  for (const path of READS) {
    const response = await fetch(`${server.url}/v1/sessions/${key}/${path}`);
    await response.arrayBuffer();
    if (response.status >= 500)
      throw new Error(`${path} failed: ${server.output.stderr.slice(-2000)}`);
  }
}

/** Undefined if the file is refused. */
async function imported(file) {
  const session = server.api.session();
  const { status, json } = await session.send('POST', 'import', file);
  if (status === 200) return { session, ...json };
  if (status >= 500) throw new Error(`The import failed: ${server.output.stderr.slice(-2000)}`);
  expect(json.code).toBe('invalid_request');
  expect(json.detail).not.toMatch(/undefined|\[object /);
  expect((await session.refusal('GET', '')).code).toBe('session_not_found');
  return undefined;
}

async function expectSound(session, file) {
  await expectReadable(session);
  expect((await session.get('verify')).ok).toBe(true);
  expect((await session.post('import', file)).report).toMatchObject({ added: 0, forked: false });
}

/** `holds` says whether the file was taken. A run in which all are refused would show nothing. */
async function fuzzFiles(files, holds, runs, runsInSoak) {
  let [taken, tried] = [0, 0];
  const counting = async (file, context) => {
    if (Buffer.isBuffer(file)) context.log(String(file));
    if (await holds(file)) taken++;
    tried++;
  };
  await fuzz(fc.asyncProperty(files, fc.context(), counting), runs, runsInSoak);
  expect(taken).toBeGreaterThan(tried / 20);
}

function changed(value, spell, mostEdits) {
  const edits = fc.array(edit, { minLength: 1, maxLength: mostEdits });
  const splices = fc.oneof(
    { weight: 2, arbitrary: fc.constant([]) },
    fc.array(splice, { maxLength: 3 }),
  );
  return fc.tuple(edits, splices).map((both) => spliced(spell(edited(value, both[0])), both[1]));
}

const asLines = (values) => jsonLines(values.map((value) => JSON.stringify(value)));

test.each(Object.keys(LINES))('lines of %s come back byte for byte', async (format) => {
  expect(await imported(asLines(LINES[format]))).toMatchObject({ format });
  const holds = async (file) => {
    const { session } = (await imported(file)) ?? {};
    if (!session) return false;
    expect((await session.file()).toString('latin1')).toBe(file.toString('latin1'));
    await expectSound(session, file);
    return true;
  };
  await fuzzFiles(changed(LINES[format], asLines, 6), holds, 20, 150);
});

test.each(Object.keys(DOCUMENTS))('%s comes back message for message', async (name) => {
  expect(await imported(JSON.stringify(DOCUMENTS[name]))).toBeDefined();
  const holds = async (file) => {
    const { session } = (await imported(file)) ?? {};
    if (!session) return false;
    const sent = JSON.parse(String(file).trim());
    const list = [sent, sent.messages, sent.input, sent[0]?.traj].findLast(Array.isArray);
    expect(await session.get('export', { as: 'messages' })).toEqual(list);
    await expectSound(session, file);
    return true;
  };
  const files = changed(DOCUMENTS[name], (value) => JSON.stringify(value, null, 1), 2);
  await fuzzFiles(files, holds, 40, 200);
});

test('a bundle whose chain was made anew comes back event for event, and harms no list', async () => {
  const everyType = readFileSync(inCheckout('test/fixtures/bundle-1/bundle.jsonl.gz'));
  const { header, events } = partsOf(gunzipSync(everyType));

  const holds = async ([at, edits]) => {
    const forged = { ...events[at], envelope: edited(events[at].envelope, edits) };
    const file = bundleOf(header, events.with(at, forged));
    const { session } = (await imported(file)) ?? {};
    if (!session) return false;
    const { events: stored } = partsOf(await session.file({ format: 'anabranch' }));
    expect(stored.slice(0, events.length)).toEqual(partsOf(file).events);
    for (const list of ['sessions', 'checkpoints', 'audit'])
      await server.api.all(`/v1/${list}`, { prefix: session.key });
    await session.call('DELETE', '');
    return true;
  };
  const files = fc.tuple(
    fc.noBias(fc.nat(events.length - 1)),
    fc.array(edit, { minLength: 1, maxLength: 2 }),
  );
  await fuzzFiles(files, holds, 40, 400);
});
