import { beforeAll, expect, test } from '@jest/globals';
import { Deployment } from '../../support/deployment.js';
import { assistant, turns, user } from '../../support/messages.js';

let deployment, api;
beforeAll(async () => ({ api } = await (deployment = new Deployment()).serve()));

const undo = async (session, fields) => {
  const { undone, head } = await session.post('undo', fields);
  return `${undone.kind} to ${head}`;
};

test('each undo goes one move further back, whatever its kind, until the branch is where it began', async () => {
  const session = api.session();
  await session.append(turns(6, { tokens: 200 }));
  await session.fork('side');
  await session.append([user('aside')], { branch: 'side' });
  await session.call('PATCH', 'state', { state: { model: 'other' } });
  const merged = await session.merge(['side'], { strategy: 'verbatim' });
  const compacted = await session.compact({ keepTokens: 0 });
  await session.restore('e2');
  await session.restore('e2');

  expect(await undo(session)).toBe(`restore to ${compacted.head}`);
  expect(await undo(session)).toBe(`compaction to ${merged.head}`);
  expect(await undo(session)).toBe('merge to e8');
  // Another process knows from the log alone how far the undoing has got.
  const elsewhere = session.on((await deployment.serve()).api);
  expect(await undo(elsewhere)).toBe('state to e6');
  expect(await undo(session)).toBe('append to e0');
  for (const branch of ['main', 'side', 'side']) await session.send('POST', 'undo', { branch });
  expect((await session.get('branches/side')).head).toBe('e6');
  expect((await session.refusal('POST', 'undo')).detail).toContain('nothing to undo');
  expect((await session.get('verify')).ok).toBe(true);
});

test('work after an undo is undone first, and what was undone stays undone', async () => {
  const session = api.session();
  for (const text of ['a', 'b']) await session.append([user(text)]);
  const { before } = await session.post('undo');
  await session.restore(before);
  expect(await undo(session)).toBe('restore to e1');
  await session.append([user('c')]);
  expect(await undo(session)).toBe('append to e1');
  expect(await undo(session)).toBe('append to e0');
});

test('a request that made two moves is undone whole', async () => {
  const session = api.session();
  await session.call('PATCH', 'state', { state: { grants: { bash: true } } });
  const { version } = await session.append([user('q'), assistant('first')]);
  await session.append([assistant('second')], { replaceLast: 1, ifVersion: version });
  await session.restore('e2', { grants: 'drop' });
  expect(await session.post('undo')).toMatchObject({ head: 'e4', revivedGrants: ['bash'] });
  expect(await undo(session, { grants: 'drop' })).toMatch(/^replace/);
  expect(await session.contents()).toEqual(['q', 'first']);
  expect((await session.get('context')).state).toEqual({});
  expect(await undo(session)).toBe('append to e1');
});

test('an undo is fenced, cancels effects as a restore does, and is safe to send twice', async () => {
  const session = api.session();
  const first = await session.append([user('a')]);
  const { version, epoch } = await session.append([user('b')]);
  const effect = await session.queue();
  await session.call('PUT', '', { policy: { requireFence: true } });
  expect((await session.refusal('POST', 'undo')).code).toBe('fence_required');
  expect((await session.refusal('POST', 'undo', { ifVersion: first.version })).code).toBe(
    'stale_write',
  );
  const answer = await session.keyed('once').post('undo', { ifVersion: version });
  expect(answer).toMatchObject({ head: 'e1', cancelledEffects: [effect] });
  expect(await session.keyed('once').post('undo', { ifVersion: version })).toEqual(answer);
  const late = { messages: [user('late')], ifEpoch: epoch };
  expect((await session.refusal('POST', 'messages', late)).code).toBe('stale_write');
});
