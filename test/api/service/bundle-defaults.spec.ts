// What importing a bundle does about the copy's side effects and retention, and what it records about itself.

import { beforeAll, describe, expect, test } from '@jest/globals';
import { bundleOf, partsOf } from '../../support/bundles.js';
import { Deployment } from '../../support/deployment.js';
import { testOnce } from '../../support/jest/once.js';
import { user } from '../../support/messages.js';
import { SECRET, token } from '../../support/tokens.js';
import { until } from '../../support/waiting.js';

const BUNDLE = { format: 'anabranch' };

let deployment;
let here;
let there;
beforeAll(async () => {
  deployment = new Deployment();
  [here, there] = await Promise.all([
    new Deployment({ ESDB_URL: '', REDIS_URL: '' }).serve(),
    deployment.serve(),
  ]);
});

async function started() {
  const original = here.api.session();
  await original.append([user('a')]);
  return [original, original.on(there.api)];
}

const statusesOf = async (session) => (await session.all('effects')).map(({ status }) => status);
const claims = async (session, id) =>
  (await session.send('POST', `effects/${id}/claim`)).status === 200;

describe('side effects', () => {
  test('none can be claimed in the copy, whatever its status, and the chain stays the same', async () => {
    const [original, copy] = await started();
    const queued = await original.queue();
    const waiting = await original.queue({ needsApproval: true });
    const approved = await original.queue({ needsApproval: true });
    await original.post(`effects/${approved}/approve`);
    const [leased, lapsed] = [await original.queue(), await original.queue()];
    await original.post(`effects/${leased}/claim`, { leaseSeconds: 600 });
    await original.post(`effects/${lapsed}/claim`, { leaseSeconds: 0.1 });
    await until('the lease ends', async () => (await statusesOf(original)).includes('unknown'));

    const { bundle } = await copy.post('import', await original.file(BUNDLE));
    expect(bundle.heldEffects).toEqual([queued, waiting, approved]);
    expect(await statusesOf(copy)).toEqual(['held', 'held', 'held', 'claimed', 'unknown']);
    expect(await copy.all('effects', { status: 'queued,approved,awaiting_approval' })).toEqual([]);
    expect(await copy.refusal('POST', `effects/${waiting}/approve`)).toMatchObject({
      code: 'effect_conflict',
      effectStatus: 'held',
    });
    for (const id of [queued, waiting, approved, leased, lapsed])
      expect((await copy.refusal('POST', `effects/${id}/claim`)).code).toBe('effect_not_claimable');
    expect(await copy.get('verify')).toEqual(await original.get('verify'));
    expect(await claims(original, queued)).toBe(true);
    expect(await claims(copy, await copy.queue())).toBe(true);
  });

  test('a longer bundle adds what became of them, and holds those that are new', async () => {
    const [original, copy] = await started();
    const first = await original.queue();
    await copy.post('import', await original.file(BUNDLE));
    await original.post(`effects/${first}/claim`);
    await original.post(`effects/${first}/complete`);
    await original.queue();
    const file = await original.file(BUNDLE);
    expect((await copy.post('import', file)).bundle.addedEvents).toBe(3);
    expect((await copy.post('import', file)).bundle.addedEvents).toBe(0);
    expect(await statusesOf(copy)).toEqual(['completed', 'held']);

    await original.post('import', file);
    expect(await statusesOf(original)).toEqual(['completed', 'queued']);
  });

  test('"keep" moves them, until a bundle shows that the original is still in use', async () => {
    const [original, copy] = await started();
    await original.queue();
    await original.queue({ needsApproval: true });
    await copy.post('import?effects=keep', await original.file(BUNDLE));
    expect(await statusesOf(copy)).toEqual(['queued', 'awaiting_approval']);
    expect(await copy.get('verify')).toEqual(await original.get('verify'));

    await original.append([user('b')]);
    await copy.post('import', await original.file(BUNDLE));
    expect(await statusesOf(copy)).toEqual(['held', 'held']);
  });

  test('"keep" needs the scope "approve" for an approval, whichever bundle has brought it', async () => {
    const { api } = await new Deployment({ AUTH_SECRET: SECRET }).serve();
    const [original] = await started();
    const id = await original.queue({ needsApproval: true });
    const before = await original.file(BUNDLE);
    await original.post(`effects/${id}/approve`);
    const after = await original.file(BUNDLE);
    const admin = original.on(api.with(await token({ scope: 'read admin' })));
    const refusalOf = async (file) =>
      (await admin.refusal('POST', 'import?effects=keep', file)).code;

    await admin.post('import?effects=keep', before);
    expect(await refusalOf(after)).toBe('forbidden');
    expect(await statusesOf(admin)).toEqual(['awaiting_approval']);
    await admin.post('import', after);
    expect([await refusalOf(after), await refusalOf(before)]).toEqual(['forbidden', 'forbidden']);
    expect(await statusesOf(admin)).toEqual(['held']);
    await original
      .on(api.with(await token({ scope: 'admin approve' })))
      .post('import?effects=keep', after);
    expect(await statusesOf(admin)).toEqual(['approved']);
  });

  test('"keep" afterwards releases those that are left, once, and for this store only', async () => {
    const [original, copy] = await started();
    const [done, denied, due] = [
      await original.queue(),
      await original.queue(),
      await original.queue(),
    ];
    const file = await original.file(BUNDLE);
    await copy.post('import', file);
    await copy.post(`effects/${done}/cancel`);
    await copy.post(`effects/${denied}/deny`);
    for (const actor of ['ops', 'late']) await copy.as(actor).post('import?effects=keep', file);
    expect(await copy.all('log', { type: 'EffectsReleased' })).toMatchObject([
      { actor: { id: 'ops' }, data: { effects: [due] } },
    ]);

    const third = here.api.session();
    await third.post('import', await copy.file(BUNDLE));
    expect([await claims(third, due), await claims(copy, due)]).toEqual([false, true]);
  });

  test('the hold outlasts an erasure, which rewrites the imported records', async () => {
    const [original, copy] = await started();
    await original.queue({ payload: 'the password is swordfish' });
    await copy.as('ops').post('import', await original.file(BUNDLE));
    const { id } = await copy.post('erasures', { text: 'swordfish' });
    expect((await copy.settled(id)).status).toBe('done');
    await there.api.send('POST', '/v1/projections/rebuild');
    const fresh = await deployment.serve();
    expect(await copy.on(fresh.api).all('effects')).toMatchObject([
      { status: 'held', payload: 'the password is [erased]' },
    ]);
    expect(await copy.all('log', { type: 'EffectQueued', actor: 'ops' })).toHaveLength(1);
    await fresh.stop();
  });

  test('a bundle cannot say itself that its effects are kept, or who imported it', async () => {
    const [original, copy] = await started();
    await original.queue();
    const { header, events } = partsOf(await original.file(BUNDLE));
    const imported = { actor: { id: 'ada', verified: true }, time: '', keepsEffects: true };
    for (const { envelope } of events) envelope.imported = imported;
    await copy.as('ops').post('import', bundleOf(header, events));
    expect(await statusesOf(copy)).toEqual(['held']);
    expect((await copy.get('')).imported.actor.id).toBe('ops');
  });
});

test('each event says who imported it and when, and the audit finds it by that name', async () => {
  const [original, copy] = await started();
  const before = new Date().toISOString();
  await copy.as('first').post('import', await original.file(BUNDLE));
  await original.append([user('b')]);
  await copy.as('second').post('import', await original.file(BUNDLE));
  await copy.append([user('c')]);

  const log = await copy.all('log');
  expect(log.map(({ imported }) => imported?.actor.id)).toEqual([
    'first',
    'first',
    'second',
    undefined,
  ]);
  expect(log[0].imported.time >= before).toBe(true);
  expect(await there.api.all('/v1/audit', { actor: 'second' })).toEqual([log[2]]);
  expect((await copy.get('')).imported).toEqual(log[2].imported);
  expect(await there.api.all('/v1/sessions', { prefix: copy.key })).toMatchObject([
    { imported: log[2].imported },
  ]);
  expect((await original.get('')).imported).toBeUndefined();
});

testOnce('the command says that effects are on hold, and the log says who imported', async () => {
  const [original] = await started();
  await original.queue();
  const options = {
    settings: { URL: there.url, ACTOR: 'ops' },
    input: await original.file(BUNDLE),
  };
  expect(await deployment.succeed('import -', options)).toContain('1 unclaimed effect on hold');
  expect(
    await deployment.succeed(`log -s ${original.key}`, { settings: options.settings }),
  ).toMatch(/EffectQueued .* imported by ops at \d{4}-/);
});

test('retention counts from the import, on every instance and after a rebuild', async () => {
  const other = await deployment.serve();
  const aged = async (retainFor) => {
    const [original, copy] = await started();
    const { header, events } = partsOf(await original.file(BUNDLE));
    for (const { envelope } of events) envelope.time = '2020-01-01T00:00:00.000Z';
    events[0].envelope.data.policy = { retainFor };
    await copy.post('import', bundleOf(header, events));
    return copy;
  };
  const restored = await aged('30d');
  await other.api.send('POST', '/v1/projections/rebuild');
  // Once this one has expired, a sweep has seen both.
  const expiring = await aged('1ms');
  await until('it expires', async () => (await expiring.send('GET', '')).status === 404);
  expect(await restored.on(other.api).get('')).toMatchObject({
    activeAt: '2020-01-01T00:00:00.000Z',
  });
});
