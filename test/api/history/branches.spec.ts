import { beforeAll, describe, expect, test } from '@jest/globals';
import { Deployment } from '../../support/deployment.js';
import { assistant, range, user } from '../../support/messages.js';

let api;
beforeAll(async () => ({ api } = await new Deployment().serve()));

async function started() {
  const session = api.session();
  await session.append([user('a'), assistant('b')]);
  return session;
}

describe('branches and checkpoints', () => {
  test('a fork grows apart from its parent, and says where it came from', async () => {
    const session = await started();
    expect(await session.as('ada').fork('try/one', 'main~1')).toMatchObject({
      head: 'e1',
      active: false,
      forkedFrom: { ref: 'main~1', entry: 'e1' },
      createdBy: { id: 'ada', verified: false },
    });
    await session.append([assistant('c')], { branch: 'try/one' });
    expect(await session.contents('try/one')).toEqual(['a', 'c']);
    expect(await session.contents('main')).toEqual(['a', 'b']);
    expect(await session.get('branches/try%2Fone')).toMatchObject({ head: 'e3' });
  });

  test('they share their names, and a checkpoint moves only when told to', async () => {
    const session = await started();
    await session.post('checkpoints/c', { at: 'e1', notes: { task: 'find it' } });
    for (const taken of [
      ['POST', 'branches', { name: 'c' }],
      ['POST', 'checkpoints/main', { overwrite: true }],
      ['POST', 'checkpoints/c'],
    ]) {
      expect(await session.refusal(...taken)).toMatchObject({ status: 409, code: 'name_taken' });
    }
    expect(await session.get('checkpoints/c')).toMatchObject({ notes: { task: 'find it' } });
    expect(await session.post('checkpoints/c', { overwrite: true })).toMatchObject({ entry: 'e2' });
    await session.call('DELETE', 'checkpoints/c');
    expect(await session.refusal('POST', 'restore/c')).toMatchObject({ code: 'ref_not_found' });
  });

  test.each(['', '..', 'e7', 'a b', 'a~1', 'a@b', 'a:b', 'a\u0000', 'x'.repeat(256)])(
    'the name %j is refused',
    async (name) => {
      const problem = await (await started()).refusal('POST', 'branches', { name });
      expect(problem.code).toBe('invalid_request');
    },
  );

  test('a restore moves the named branch, wherever the checkpoint was saved', async () => {
    const session = await started();
    await session.fork('side');
    await session.append([user('c')], { branch: 'side' });
    await session.post('checkpoints/c', { branch: 'side' });
    expect(await session.restore('c')).toMatchObject({ branch: 'main', before: 'e2', head: 'e3' });
  });

  test('an archived branch refuses writes until it is unarchived, and can be forked', async () => {
    const session = await started();
    await session.call('PATCH', 'branches/main', { archived: true });
    for (const write of [
      ['POST', 'messages', { messages: [user('c')] }],
      ['PATCH', 'state', { state: {} }],
      ['POST', 'restore/e1'],
      ['POST', 'merges', { sources: ['e1'] }],
    ]) {
      expect((await session.refusal(...write)).code).toBe('branch_archived');
    }
    await session.fork('next');
    await session.call('PATCH', 'branches/main', { archived: false });
    expect((await session.append([user('c')])).head).toBe('e3');
  });

  test('every list gives each item once across its pages', async () => {
    const session = await started();
    for (const at of range(5)) {
      await session.fork(`b${at}`);
      await session.post(`checkpoints/c${at}`);
      await session.append([user(`m${at}`)]);
      await session.merge([`b${at}`]);
    }
    const sizes = { branches: 6, checkpoints: 5, jobs: 5, history: 7, 'branches/main/moves': 7 };
    for (const [list, size] of Object.entries({ ...sizes, log: 27 })) {
      const { items } = await session.get(list);
      expect(items).toHaveLength(size);
      expect(await session.all(list, { limit: 2 })).toEqual(items);
    }
  });
});

describe('fences', () => {
  test('ifEpoch lets appends pass, and refuses after a rewind, even to the same head', async () => {
    const session = await started();
    const { epoch } = await session.get('context');
    await session.append([user('from another')]);
    await session.append([user('mine')], { ifEpoch: epoch });
    const rewound = await session.as('operator').restore('main');

    const late = { messages: [user('late')], ifEpoch: epoch };
    expect(await session.refusal('POST', 'messages', late)).toMatchObject({
      status: 409,
      code: 'stale_write',
      head: rewound.head,
      version: rewound.version,
      epoch: rewound.epoch,
      movedBy: { id: 'operator' },
    });
  });

  test('a fence is not met by a session that was deleted and made again', async () => {
    const session = await started();
    const { epoch } = await session.get('context');
    await session.call('DELETE', '');
    const write = ['POST', 'messages', { messages: [user('late')], ifEpoch: epoch }];
    expect((await session.refusal(...write)).code).toBe('session_not_found');
    await session.append([user('new')]);
    expect((await session.refusal(...write)).code).toBe('stale_write');
  });
});

describe('the record', () => {
  test('a diff gives the base, and what each side has done since', async () => {
    const session = await started();
    await session.fork('side');
    await session.call('PATCH', 'state', { branch: 'side', state: { model: 'small' } });
    const usage = { input_tokens: 10, cache_read_input_tokens: 90, output_tokens: 5 };
    await session.append([assistant('c')], { branch: 'side', usage });
    await session.append([user('d')]);
    expect(await session.get('diff', { from: 'main', to: 'side' })).toMatchObject({
      base: 'e2',
      from: { entries: [{ message: user('d') }], stateChanges: [] },
      to: {
        entries: [{ kind: 'state' }, { message: assistant('c') }],
        stateChanges: [{ field: 'model', from: null, to: 'small' }],
        usage: { inputTokens: 100, outputTokens: 5 },
      },
    });
  });

  test('the log says who did what, with entry ids and without message bodies', async () => {
    const session = api.session();
    await session.as('ada').append([user('a secret')]);
    await session.as('bo').fork('side', 'main');
    await session.as('bo').restore('side~1', { branch: 'side' });
    expect(await session.all('log', { actor: 'bo' })).toMatchObject([
      { type: 'BranchForked', branch: 'side', data: { from: { ref: 'main', entry: 'e1' } } },
      { type: 'BranchRestored', data: { before: 'e1', entry: 'e0' } },
    ]);
    expect(await session.all('log', { type: 'BranchForked', branch: 'main' })).toEqual([]);
    expect(await session.all('log', { until: '2001-01-01' })).toEqual([]);

    const log = await session.all('log');
    expect(JSON.stringify(log)).not.toContain('a secret');
    expect(await session.get('verify')).toMatchObject({ ok: true, hash: log.at(-1).hash });
  });

  test('the graph folds plain runs, and shows merges and paths left behind', async () => {
    const session = await started();
    await session.fork('side');
    await session.append([user('c'), user('d'), user('e')], { branch: 'side' });
    await session.append([user('wrong')]);
    await session.restore('e2');
    await session.merge(['side']);
    expect((await session.get('graph')).nodes).toMatchObject([
      { id: 'e7', parent: 'e2', mergedFrom: ['e5'] },
      { id: 'e6', parent: 'e2', leftBehind: true },
      { id: 'e5', parent: 'e2', folded: 2 },
      { id: 'e2', parent: 'e0', folded: 1 },
      { id: 'e0', parent: null },
    ]);
  });
});
