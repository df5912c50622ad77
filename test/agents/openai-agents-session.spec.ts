// The methods of the session, beside those of the SDK's own `MemorySession`.

import { randomUUID } from 'node:crypto';
import { inspect } from 'node:util';
import { beforeAll, describe, expect, jest, test } from '@jest/globals';
import { MemorySession, protocol } from '@openai/agents';
import fc from 'fast-check';
import { AnabranchSession } from '../../libs/integrations/src/openai-agents/index.js';
import {
  answered,
  asked,
  called,
  everyKind,
  said,
  sealed,
  thought,
} from '../support/agents/agent-items.js';
import { Deployment } from '../support/deployment.js';
import { calls, PNG, range } from '../support/messages.js';
import { refusalOf } from '../support/providers/provider-rules.js';
import { requestFrom, TARGETS } from '../support/providers/rendering.js';
import { SECRET, token } from '../support/tokens.js';

let connection;

beforeAll(async () => {
  const { url } = await new Deployment({ AUTH_SECRET: SECRET, REQUIRE_FENCE: true }).serve();
  connection = { url, token: await token() };
});

const open = (key = randomUUID(), options = {}) =>
  new AnabranchSession(key, { ...connection, ...options });
const again = ({ session, branch }, options) => open(session.key, { branch, ...options });
const handleOf = ({ session, branch }) => session.open(branch);

async function holding(...items) {
  const session = open();
  await session.addItems(items);
  return session;
}

const talk = (count) => range(count).flatMap((at) => [asked(`Q${at}`), said(`A${at}`)]);
const appending = (operationId, ...items) => ({
  operationId,
  transaction: { type: 'append_items', items },
});
const replacing = (operationId, expectedSuffix, replacement) => ({
  operationId,
  transaction: { type: 'replace_suffix', expectedSuffix, replacement },
});
const refused = (promise, code) => expect(promise).rejects.toMatchObject({ code });

test('any series of calls leaves the items that MemorySession has', async () => {
  // Under jest a clone belongs to another realm, and MemorySession would refuse its own items.
  const cloning = jest.spyOn(globalThis, 'structuredClone');
  cloning.mockImplementation((value) => JSON.parse(JSON.stringify(value)));
  const id = fc.constantFrom('a', 'b');
  const word = fc.constantFrom('x', 'y', 'z');
  const items = fc.array(
    fc.oneof(
      word.map(asked),
      word.map(said),
      word.map(thought),
      id.map((one) => called(one)),
      id.map((one) => answered(one)),
      word.map((content) => ({ role: 'system', content })),
    ),
    { maxLength: 4 },
  );
  const step = fc.record({
    kind: fc.constantFrom(
      ...'add add add pop pop pop clear append replace replace misplace repeat repeat mutate seal compact compact merge note save restore reopen'.split(
        ' ',
      ),
    ),
    items,
    id,
    count: fc.nat(4),
  });
  const outcome = (promise) =>
    promise.then(
      (value) => ({ value }),
      () => 'refused',
    );

  const property = fc.asyncProperty(
    fc.array(step, { minLength: 25, maxLength: 40 }),
    async (steps) => {
      let session = await holding(...talk(1));
      const oracle = new MemorySession({ initialItems: talk(1) });
      const both = async (call) =>
        expect(await outcome(call(session))).toEqual(await outcome(call(oracle)));
      const sent = [];
      const saved = [];
      let clears = 0;
      const transact = (args) => (
        sent.push(args),
        both((one) => one.applyHistoryTransaction(args))
      );
      // For what only Anabranch does: the oracle takes the server's word, and goes on from there.
      const adopt = async () => (oracle.items = (await session.session.context()).messages);

      for (const [at, { kind, items, id, count }] of steps.entries()) {
        const operation = `${clears}:${at % 7}`;
        const moves = {
          add: () => both((one) => one.addItems(items)),
          pop: () => both((one) => one.popItem()),
          // MemorySession forgets its operations when it is cleared.
          clear: () => (clears++, (sent.length = 0), both((one) => one.clearSession())),
          append: () => transact(appending(operation, ...items)),
          replace: async () => transact(replacing(operation, await oracle.getItems(count), items)),
          misplace: () => transact(replacing(operation, [said('x')], items)),
          repeat: () => sent.length > 0 && transact(sent[count % sent.length]),
          mutate: () => {
            const replacement = called(id, `{"n":${count}}`);
            const mutations = [{ type: 'replace_function_call', callId: id, replacement }];
            return both((one) => one.applyHistoryMutations({ mutations }));
          },
          seal: () => session.replaceHistoryWithCompaction((oracle.items = [sealed(id), ...items])),
          compact: async () => {
            await (await handleOf(session)).compact({ summary: 'So far.', keepTokens: count * 5 });
            await adopt();
          },
          merge: async () => {
            await (await session.fork(`side-${at}`)).addItems(talk(1));
            const job = await session.merge([`side-${at}`], { summary: 'Found.' });
            if (job.status === 'waiting') await session.session.cancelJob(job.id);
            await adopt();
          },
          note: async () => (await handleOf(session)).append([{ at }], { format: 'opaque' }),
          save: () => (saved.push([`at-${at}`, oracle.items]), session.checkpoint(`at-${at}`)),
          restore: async () => {
            if (saved.length === 0) return;
            const [name, then] = saved[count % saved.length];
            await session.restore(name);
            oracle.items = then;
          },
          reopen: () => (session = again(session)),
        };
        await moves[kind]();
        expect(await session.getItems()).toEqual(await oracle.getItems());
        if (at % 5 === 0) await both((one) => one.getItems(count - 1));
      }
    },
  );
  const options = { seed: 1, numRuns: 30, endOnFailure: true };
  await fc.assert(property, options).finally(() => cloning.mockRestore());
});

describe('every kind of item', () => {
  test('comes back as it was, as a copy', async () => {
    for (const item of everyKind()) protocol.ModelItem.parse(item);
    const odd = { $bytes: 'AAAA', inner: { $$bytes: { $bytes: Buffer.from('hi') } } };
    const session = await holding(...everyKind(), { ...asked('x'), providerData: odd });
    (await session.getItems())[2].content.length = 0;

    const items = await session.getItems();
    expect(items.slice(0, -1)).toEqual(everyKind());
    expect(items.at(-1).providerData).toEqual({
      $bytes: 'AAAA',
      inner: { $$bytes: { $bytes: new Uint8Array([104, 105]) } },
    });
    expect(inspect(session, { depth: 9 })).not.toContain('upload');
  });

  test.each(TARGETS)('is rendered for %s', async (provider) => {
    const { session } = await holding(...everyKind());
    const context = await session.context({ for: provider });
    expect(refusalOf(provider, requestFrom(context))).toBeUndefined();
    const kinds = context.repairs.map(({ kind }) => kind);
    expect(kinds).not.toContain('closed_call');
    expect(kinds).not.toContain('dropped_result');
    const text = JSON.stringify(context.messages);
    for (const part of ['one byte at a time', 'npm test', '1 test failed', 'JVBERi0x', 'too small'])
      expect(text).toContain(part);
    expect(text.split(PNG)).toHaveLength(4);
    expect(text).not.toContain('secret');
  });

  test('shows in a diff and in a summary', async () => {
    const main = open();
    await (await main.fork('idea')).addItems(everyKind());
    const { to } = await main.session.diff({ from: 'main', to: 'idea' });
    expect(to.entries.map(({ preview }) => preview)).toEqual(
      expect.arrayContaining([
        'look({"path":"upload.ts"})',
        '1 test failed Exit code 1',
        '[image]',
      ]),
    );
    const { summary } = await main.merge(['idea']);
    for (const part of ['Why is the upload slow?', 'upload.ts', 'npm test', 'too small'])
      expect(summary).toContain(part);
    for (const item of await main.getItems()) protocol.ModelItem.parse(item);
  });
});

test('a turn downloads only what is new', async () => {
  const sizes = [];
  const counting = async (url, init) => {
    const response = await fetch(url, init);
    if (url.includes('/context')) sizes.push((await response.clone().json()).messages.length);
    return response;
  };
  const session = again(await holding(...talk(50)), { fetch: counting });
  await session.getItems();
  await session.addItems(talk(1));
  await session.popItem();
  expect(await session.getItems()).toHaveLength(101);
  expect(sizes).toEqual([100, 2, 0]);
});

test('clearing keeps the checkpoints, the state and the ids of operations', async () => {
  const session = open();
  await session.applyHistoryTransaction(appending('op', ...talk(2)));
  await (await handleOf(session)).patchState({ model: 'm' });
  await session.runCompaction({ force: true });
  await session.checkpoint('before');
  const before = await session.getItems();
  expect(before[0].content).toMatch(/^Sum up/);

  await session.clearSession();
  await session.applyHistoryTransaction(appending('op', ...talk(2)));
  expect(await session.session.context()).toMatchObject({ messages: [], state: { model: 'm' } });
  await session.restore('before');
  expect(await session.getItems()).toEqual(before);
});

describe('popItem', () => {
  test('takes one half of a summary, and the merge can be made again', async () => {
    const main = await holding(...talk(1));
    await (await main.fork('idea')).addItems(talk(1));
    await main.merge(['idea'], { summary: 'Found.' });
    const items = await main.getItems();

    expect(await main.popItem()).toEqual(said('Found.'));
    expect(await main.getItems()).toEqual(items.slice(0, -1));
    expect(await main.merge(['idea'])).toMatchObject({ nothingNew: false });
  });

  test.each([
    ['a reply', said('A'), 3],
    ['a call that was abandoned', called('a'), 2],
  ])('goes through a compaction that ends on %s', async (_, last, storedAfterTail) => {
    const session = await holding(asked('Hi'), asked('Q'), last, ...talk(1));
    await (await handleOf(session)).compact({ summary: 'So far.', keepFrom: 'e4' });
    const items = await session.getItems();
    expect(items).toHaveLength(4);
    while (items.length > 0) {
      expect(await session.popItem()).toEqual(items.pop());
      expect(await again(session).getItems()).toEqual(items);
      if (items.length === 2)
        expect((await session.session.messages()).messages).toHaveLength(storedAfterTail);
    }
    expect(await session.popItem()).toBeUndefined();
  });
});

describe('a transaction', () => {
  test('is applied once by writers that race, and after a restart', async () => {
    const session = await holding(...talk(2));
    const args = replacing('op', [said('A1')], [said('B'), said('C')]);
    await Promise.all(range(4).map(() => again(session).applyHistoryTransaction(args)));
    const reordered = Object.fromEntries(Object.entries(said('A1')).reverse());
    await again(session).applyHistoryTransaction(
      replacing('op', [reordered], [said('B'), said('C')]),
    );
    expect(await session.getItems()).toEqual([...talk(1), asked('Q1'), said('B'), said('C')]);
  });

  test('changes nothing if it is refused, and leaves its id free', async () => {
    const session = await holding(...talk(1));
    await session.applyHistoryTransaction(appending('used'));
    const { revision } = await session.session.get();
    const apply = (args) => session.applyHistoryTransaction(args);

    await refused(apply(appending('used', asked('x'))), 'idempotency_mismatch');
    await refused(apply(replacing('op', [said('other')], [])), 'stale_write');
    await refused(apply(replacing('op', [said('A0')], [{ role: 'wizard' }])), 'invalid_request');
    await refused(apply(appending('op', { ...asked('x'), n: 1n })), 'invalid_request');
    await refused(apply(appending(' ')), 'invalid_request');
    await refused(apply({ operationId: 'op' }), 'invalid_request');
    expect(await session.session.get()).toMatchObject({ revision });

    await apply(replacing('op', [said('A0')], []));
    expect(await session.getItems()).toEqual([asked('Q0')]);
  });

  test('has an id that belongs to its branch', async () => {
    const main = open();
    const side = await main.fork('side');
    for (const one of [main, side])
      await one.applyHistoryTransaction(appending('op', asked(one.branch)));
    expect(await side.getItems()).toEqual([asked('side')]);
  });
});

describe('beside other writers', () => {
  test('every write is refused after their rewind, until the items are read again', async () => {
    const session = await holding(...talk(2), called('a'));
    await again(session, { token: await token({ sub: 'ada' }) }).restore('main');
    await expect(session.addItems(talk(1))).rejects.toMatchObject({
      code: 'stale_write',
      facts: { movedBy: { id: 'ada' } },
    });
    const mutations = [
      { type: 'replace_function_call', callId: 'a', replacement: called('a', '1') },
    ];
    await refused(session.popItem(), 'stale_write');
    await refused(session.clearSession(), 'stale_write');
    await refused(session.applyHistoryTransaction(appending('op', asked('x'))), 'stale_write');
    await refused(session.applyHistoryMutations({ mutations }), 'stale_write');
    await refused(session.replaceHistoryWithCompaction([sealed('x')]), 'stale_write');
    await refused(session.addItems(talk(1)), 'stale_write');
    await refused(session.checkpoint('mine'), 'stale_write');
    await refused(session.restore('e1'), 'stale_write');
    await refused(session.merge(['main']), 'stale_write');
    await refused(session.runCompaction({ force: true }), 'stale_write');

    expect(await session.getItems()).toEqual([...talk(2), called('a')]);
    expect(await session.popItem()).toEqual(called('a'));
  });

  test('a pop takes the item that was appended between its read and its write', async () => {
    const other = await holding(...talk(1));
    const late = [asked('late')];
    const racing = async (url, init) => {
      if (init.method === 'POST') await other.addItems(late.splice(0));
      return fetch(url, init);
    };
    expect(await again(other, { fetch: racing }).popItem()).toEqual(asked('late'));
    expect(await other.getItems()).toEqual(talk(1));
  });

  test('several can create the session at once, and calls that are not awaited keep their order', async () => {
    const first = open('odd key/with ?#% and ünïcode');
    await Promise.all([first, again(first), again(first)].map((one) => one.getItems()));
    await Promise.all([...talk(3).map((item) => first.addItems([item])), first.popItem()]);
    expect(await first.getItems()).toEqual(talk(3).slice(0, -1));
  });

  test('plain text in another format becomes an item, and anything else is named', async () => {
    const session = await holding(...talk(1));
    const handle = await handleOf(session);
    const reply = { role: 'assistant', content: 'A1' };
    await handle.append([{ role: 'user', content: [{ type: 'text', text: 'Q1' }] }], {
      format: 'anthropic',
    });
    await handle.append([reply]);
    expect(await session.getItems()).toEqual(talk(2));

    await handle.append([calls('a')], { format: 'openai-chat' });
    await expect(session.getItems()).rejects.toMatchObject({ facts: { entry: 'e5' } });
    await session.clearSession();
    expect(await session.getItems()).toEqual([]);
  });
});

test('a checkpoint and a fork come after the writes that were not awaited', async () => {
  const session = await holding(asked('Q0'));
  const writes = [said('A0'), asked('Q1'), said('A1')].map((item) => session.addItems([item]));
  const [side] = await Promise.all([session.fork('side'), session.checkpoint('all'), ...writes]);
  await session.restore('all');
  expect([await side.getItems(), await session.getItems()]).toEqual([talk(2), talk(2)]);
});

test("an item of the provider's API is refused with advice that can be followed", async () => {
  const wire = { type: 'function_call', call_id: 'a', name: 'look', arguments: '{}' };
  const session = open();
  for (const write of [
    () => session.addItems([wire]),
    () => session.applyHistoryTransaction(appending('op', wire)),
  ]) {
    await expect(write()).rejects.toMatchObject({
      code: 'invalid_request',
      message: expect.stringMatching(/^messages\[0\]\.callId [^,]*, so nothing .*AgentInputItem/),
    });
  }
});

test('a write whose answer is lost happens once', async () => {
  let writes = 0;
  const lossy = async (url, init) => {
    const response = await fetch(url, init);
    if (init.method === 'POST' && writes++ % 2 === 0) throw new TypeError('fetch failed');
    return response;
  };
  const session = again(await holding(...talk(1)), { fetch: lossy });
  await session.addItems(talk(1));
  expect(await session.popItem()).toEqual(said('A0'));
  expect(await session.getItems()).toEqual([...talk(1), asked('Q0')]);
  expect(writes).toBe(4);
});

test('a session that has been deleted refuses the old writer, and then starts afresh', async () => {
  const session = await holding(...talk(1));
  await session.getItems();
  await session.session.delete();
  await refused(session.addItems(talk(1)), 'session_not_found');
  expect(await session.getItems()).toEqual([]);
  await session.addItems([asked('Anew.')]);
  expect(await session.getItems()).toEqual([asked('Anew.')]);
});

test.each(['main', 'side'])('a token that is confined to %s does all but fork', async (branch) => {
  const owner = open();
  await owner.fork('side');
  const confined = await token({ scope: 'read write', branch });
  const session = open(owner.session.key, { branch, token: confined });
  await session.addItems(talk(2));
  await session.checkpoint('mine');
  await session.applyHistoryTransaction(replacing('op', [said('A1')], [said('B')]));
  expect(await session.popItem()).toEqual(said('B'));
  await session.replaceHistoryWithCompaction([sealed('x'), said('C')]);
  await session.clearSession();
  await session.restore('mine');
  expect(await session.getItems()).toEqual(talk(2));
  await refused(session.fork('other'), 'forbidden');
});
