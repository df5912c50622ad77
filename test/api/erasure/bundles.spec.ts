// Bundles of sessions with erasures, and the erasure of data that has storage format 1.

import { spawnSync } from 'node:child_process';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, describe, expect, test } from '@jest/globals';
import { bundleOf, linesOf, sha256 } from '../../support/bundles.js';
import { Deployment } from '../../support/deployment.js';
import { readsWith } from '../../support/erasure.js';
import { inCheckout, scratchFolder } from '../../support/folders.js';
import { jsonLines } from '../../support/log-lines.js';
import { assistant, user } from '../../support/messages.js';

const SECRET = 'tangerine-77';

let deployment, api;
beforeAll(
  async () => ({ api } = await (deployment = new Deployment({ DIGEST_AFTER: 'off' })).serve()),
);

const bundleFrom = (session) => session.file({ format: 'anabranch' });
const verify = (input, ...flags) => deployment.run(['verify', '-', ...flags], { input });

/** Runs the script in docs/audit.md, and returns its exit code. */
function manualsVerdict(bundle) {
  const [, script] = /```python\n([^]*?)```/.exec(
    readFileSync(inCheckout('docs/audit.md'), 'utf8'),
  );
  const file = join(scratchFolder(), 'bundle.jsonl');
  writeFileSync(file, bundle);
  return spawnSync('python3', ['-c', script, file]).status;
}

const testWithPython = spawnSync('python3', ['-V']).status === 0 ? test : test.skip;

async function erasedSession() {
  const session = api.session();
  await session.call('PUT', '', { title: `About ${SECRET}` });
  await session.keyed('k').append([user(`It is ${SECRET}.`), assistant('Noted.')]);
  const before = await bundleFrom(session);
  await session.erase({ text: SECRET });
  return { session, before, after: await bundleFrom(session) };
}

describe('a bundle with an erasure', () => {
  test('verifies offline, and is imported as it is', async () => {
    const { after } = await erasedSession();
    expect((await verify(after)).code).toBe(0);
    const copy = api.session();
    await copy.post('import', after);
    expect(await copy.contents()).toEqual(['It is [erased].', 'Noted.']);
    expect((await copy.get('')).title).toBe('About [erased]');
    expect((await copy.get('verify')).ok).toBe(true);
    expect(linesOf(await bundleFrom(copy)).slice(1)).toEqual(linesOf(after).slice(1));
  });

  testWithPython("passes the manual's script, unless something else is missing", async () => {
    const { after } = await erasedSession();
    const lines = linesOf(after);
    lines[2].bodies[1] = null;
    expect([after, jsonLines(lines)].map(manualsVerdict)).toEqual([0, 1]);
  });

  test('erases the text in a store that has the earlier part of its history', async () => {
    const { before, after } = await erasedSession();
    const copy = api.session();
    await copy.post('import', before);
    await copy.post('import', after);
    expect(await readsWith(copy, SECRET)).toEqual([]);
    expect((await copy.get('verify')).ok).toBe(true);
  });

  test('whose job was cut short is finished by the command that erases the same text', async () => {
    const [header, ...events] = linesOf((await erasedSession()).after);
    const kept = events.slice(
      0,
      events.findIndex(({ envelope }) => envelope.includes('JobClaimed')),
    );
    const { revision, hash } = kept.at(-1);
    const alone = new Deployment({ SESSION: 's' });
    await alone.succeed('import -', { input: jsonLines([{ ...header, revision, hash }, ...kept]) });
    const statuses = async () =>
      JSON.parse(await alone.succeed('job list --json')).items.map(({ status }) => status);
    expect(await statuses()).toEqual(['pending']);
    await alone.succeed('erase --yes', { input: SECRET });
    expect(await statuses()).toEqual(['done']);
  });

  test('is not undone by importing the bundle from before it', async () => {
    const { session, before } = await erasedSession();
    expect((await session.post('import', before)).report.added).toBe(0);
    expect(await readsWith(session, SECRET)).toEqual([]);
  });

  test.each([
    [
      'a body that no erasure names',
      (lines) => (lines[2].bodies[1] = lines[2].salts[1] = null),
      'no erasure names it',
    ],
    ['an annex that no erasure names', (lines) => delete lines[4].annex, 'no erasure names it'],
    [
      'a changed title',
      (lines) => (lines[4].annex = lines[4].annex.replace('About', 'Anent')),
      'annex does not match',
    ],
    [
      'a changed replacement',
      (lines) => (lines[3].bodies[0] = lines[3].bodies[0].replace('It', 'So')),
      'does not match',
    ],
    ['a changed salt', (lines) => (lines[2].salts[1] = '0'.repeat(32)), 'does not match'],
  ])('with %s is refused', async (_, change, problem) => {
    const lines = linesOf((await erasedSession()).after);
    change(lines);
    expect((await api.session().refusal('POST', 'import', jsonLines(lines))).detail).toContain(
      problem,
    );
  });
});

describe('data of storage format 1', () => {
  const message = (entry, role, body) => ({ entry, role, tokens: 5, body });
  const EVENTS = [
    ['SessionCreated', { key: 'old', format: 'openai-chat' }],
    [
      'MessagesAppended',
      {
        branch: 'main',
        parent: 'e0',
        format: 'openai-chat',
        messages: [message('e1', 'user', 0), message('e2', 'assistant', 1)],
      },
      [user(`It is ${SECRET}.`), assistant('Noted.')],
    ],
    ['SessionUpdated', { title: `About ${SECRET}`, labels: ['ops'] }],
    [
      'StateChanged',
      { branch: 'main', parent: 'e2', entry: 'e3', mode: 'patch', body: 0, tokens: {} },
      [{ system: `Use ${SECRET}.`, model: 'm' }],
    ],
  ];
  const file = bundleOf(
    { anabranch: 1, session: 'old', first: 0, revision: EVENTS.length - 1 },
    EVENTS.map(([type, data, bodies = []], revision) => ({
      envelope: {
        v: 1,
        revision,
        type,
        time: '2026-03-01T09:30:00.000Z',
        actor: { id: 'ada', verified: false },
        data,
        end: true,
      },
      bodies: bodies.map((body) => JSON.stringify(body)),
    })),
  );
  const hashesIn = (bundle) =>
    linesOf(bundle)
      .slice(1, EVENTS.length + 1)
      .map(({ hash }) => hash);

  let session, job, after;
  beforeAll(async () => {
    await (session = api.session()).post('import', file);
    job = await session.erase({ text: SECRET });
    after = await bundleFrom(session);
  });

  test('loses the whole message or string, because its digests have no salt', async () => {
    expect(await session.get('context')).toMatchObject({
      messages: [user('[erased]'), assistant('Noted.')],
      state: { system: '[erased]', model: 'm' },
    });
    expect(job.erasure.found.map(({ kind, whole }) => [kind, whole])).toEqual([
      ['message', true],
      ['state', true],
      ['title', false],
    ]);
    expect(await session.get('')).toMatchObject({ title: 'About [erased]', labels: ['ops'] });
    expect(await readsWith(session, SECRET)).toEqual([]);
  });

  test('keeps its hashes, and verifies in the store and offline', async () => {
    expect(hashesIn(after)).toEqual(hashesIn(file));
    expect((await session.get('verify')).ok).toBe(true);
    expect((await verify(after)).code).toBe(0);
    await api.session().post('import', after);
  });

  testWithPython("passes the manual's script before and after", () => {
    expect([file, after].map(manualsVerdict)).toEqual([0, 0]);
  });

  test('an earlier hash vouches only for the events after an erased title, and verify says so', async () => {
    const { stdout, stderr } = await verify(after, '--head', hashesIn(file).at(-1));
    expect(stdout + stderr).toContain('after revision 2 and up to revision 3');
  });

  test('an event before an erased title still cannot be changed unnoticed', async () => {
    const lines = linesOf(after);
    lines[2].envelope = lines[2].envelope.replace('"ada"', '"eve"');
    lines[2].hash = sha256(lines[1].hash + lines[2].envelope);
    expect((await api.session().refusal('POST', 'import', jsonLines(lines))).detail).toContain(
      'revision 2: its hash does not match',
    );
  });
});
