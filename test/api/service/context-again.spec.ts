// A handle reads its context again by asking for the changes. The result must be that of a whole read.

import { cpSync } from 'node:fs';
import { beforeAll, describe, expect, test } from '@jest/globals';
import fc from 'fast-check';
import { Anabranch, answerText, exact, exactMessages } from '#client';
import { Deployment } from '../../support/deployment.js';
import { scratchFolder } from '../../support/folders.js';
import { assistant, range, user } from '../../support/messages.js';

let url;
let sessions = 0;
beforeAll(async () => ({ url } = await new Deployment().serve()));

const newSession = (options) => new Anabranch({ url, ...options }).session(`s${sessions++}`);

const WAYS = {
  context: (main) => main.context(),
  refresh: (main, held) => main.refresh(held),
};

/** What another writer does to the branch. */
const CHANGES = {
  nothing: async () => undefined,
  append: (session, number) =>
    session.append([user(`"],{${number}`), exact(`{ "role":"assistant", "content":"\\u00e9" }`)]),
  state: (session, number) => session.patchState({ system: `rule ${number % 3}` }),
  async restore(session, number) {
    const { entries } = await session.context();
    await session.restore(entries[number % entries.length] ?? 'e0');
  },
  async merge(session, number) {
    const name = `side-${(await session.get()).revision}`;
    await session.fork(name);
    await session.append([user(`found ${number}`), assistant('so')], { branch: name });
    await session.merge([name], number % 2 ? { strategy: 'verbatim' } : { summary: 'Found.' });
  },
  async compact(session) {
    await CHANGES.append(session, 0);
    await session.compact({ summary: 'So far.', keepTokens: 0 });
  },
  async replace(session) {
    const { version } = await CHANGES.append(session, 1);
    await session.append([assistant('better')], { replaceLast: 1, ifVersion: version });
  },
  async startAnew(session) {
    await session.delete();
    await session.append([user('anew')]);
  },
};

test('after any changes, both ways give what a whole read gives', async () => {
  const change = fc.tuple(fc.constantFrom(...Object.keys(CHANGES), 'append'), fc.nat(99));
  const history = fc.array(fc.array(change, { maxLength: 3 }), { minLength: 4, maxLength: 8 });
  const agrees = fc.asyncProperty(history, async (rounds) => {
    const session = newSession();
    const main = await session.open();
    const held = await main.context();
    for (const changes of rounds) {
      for (const [name, number] of changes) await CHANGES[name](session, number);
      const [whole, again] = [await session.context(), await main.context()];
      expect(again).toEqual(whole);
      expect(JSON.parse(answerText(again))).toEqual(whole);
      expect(exactMessages(again)).toEqual(exactMessages(whole));
      expect(await main.refresh(held)).toBe(held);
      expect(held).toEqual(whole);
    }
  });
  await fc.assert(agrees, { seed: 1, numRuns: 20 });
});

describe.each(Object.entries(WAYS))('%s', (_, readAgain) => {
  test('is sent only what is new, turn after turn', async () => {
    const sent = [];
    async function counting(...request) {
      const response = await fetch(...request);
      const { messages } = await response.clone().json();
      if (messages) sent.push(messages.length);
      return response;
    }
    const main = await newSession({ fetch: counting }).open();
    await main.append(range(200).map((at) => user(`${at}`)));
    const held = await main.context();
    for (const turn of range(3)) {
      await main.append([assistant('next')]);
      expect((await readAgain(main, held)).messages).toHaveLength(201 + turn);
    }
    expect(sent).toEqual([200, 1, 1, 1]);
  });

  test("lifts the fence of somebody else's rewind", async () => {
    const main = await newSession().open();
    await main.append([user('a')]);
    const held = await main.context();
    await main.session.restore('e0');
    await expect(main.append([user('b')])).rejects.toMatchObject({ code: 'stale_write' });
    await readAgain(main, held);
    expect((await main.append([user('b')])).parent).toBe('e0');
  });

  test('is right when reads and writes overlap', async () => {
    const main = await newSession().open();
    const held = await main.context();
    await Promise.all(
      range(20).flatMap((at) => [main.append([user(`${at}`)]), readAgain(main, held)]),
    );
    expect(await readAgain(main, held)).toEqual(await main.session.context());
  });

  test("reads a checkpoint that has taken the branch's name", async () => {
    const session = newSession();
    const side = await (await session.open()).fork('side');
    const held = await side.context();
    await session.delete();
    await session.append([user('anew')]);
    await session.saveCheckpoint('side');
    expect(await readAgain(side, held)).toMatchObject({ branch: null, messages: [user('anew')] });
  });

  test.each([0, 2, 3])(
    'forgets what a restored backup lacks, %d writes later, and writes on',
    async (writes) => {
      const [deployment, backup] = [new Deployment(), scratchFolder()];
      let server = await deployment.serve();
      await server.api.session('s').append([user('kept')]);
      await server.stop();
      cpSync(deployment.folder, backup, { recursive: true });
      server = await deployment.serve();
      const toCurrent = (to, init) => fetch(server.url + to.slice(url.length), init);
      const main = await new Anabranch({ url, fetch: toCurrent }).session('s').open();
      await main.restore('e1');
      await main.append([user('lost')]);
      const held = await main.context();

      server = await deployment.serve({ DATA: backup });
      const since = range(writes).map((at) => user(`${at}`));
      for (const message of since) await server.api.session('s').append([message]);
      expect((await readAgain(main, held)).messages).toEqual([user('kept'), ...since]);
      await main.append([user('after')]);
      expect((await server.api.session('s').contents()).at(-1)).toBe('after');
    },
  );

  test('reads all of it from a server that gives no time for a version', async () => {
    const asked = [];
    async function older(to, init) {
      if (!to.includes('/context')) return fetch(to, init);
      asked.push(new URL(to).searchParams.has('since'));
      const answer = await (await fetch(to, init)).json();
      return Response.json({ ...answer, versionTime: undefined });
    }
    const main = await newSession({ fetch: older }).open();
    const held = await main.context();
    await main.append([user('a')]);
    expect((await readAgain(main, held)).messages).toEqual([user('a')]);
    expect(asked).toEqual([false, false]);
  });
});

test('what a caller does to one copy does not show in the next', async () => {
  const main = await newSession().open();
  await main.append([user('a')]);
  await main.patchState({ system: 'Be brief.' });
  const expected = await main.session.context();
  for (let round = 0; round < 3; round++) {
    const copy = await main.context();
    expect(copy).toEqual(expected);
    copy.messages[0].content = 'changed';
    copy.messages.push(user('mine'));
    copy.state.system = 'changed';
  }
});

test('a refresh is refused for a context that it cannot bring up to date', async () => {
  const main = await newSession().open();
  await main.append([user('a'), assistant('b')]);
  const [shortened, lengthened] = [await main.context(), await main.context()];
  shortened.messages.shift();
  lengthened.messages.unshift(user('first'));
  for (const context of [
    shortened,
    lengthened,
    { ...(await main.context()) },
    await main.context({ maxTokens: 1 }),
    await (await main.fork('other')).context(),
  ])
    await expect(main.refresh(context)).rejects.toMatchObject({ code: 'invalid_request' });
});

test('a refresh replaces what the caller has pushed onto the end', async () => {
  const main = await newSession().open();
  await main.append([user('a')]);
  const held = await main.context();
  held.messages.push(assistant('b'));
  await main.append([assistant('b')]);
  expect((await main.refresh(held)).messages).toEqual([user('a'), assistant('b')]);
});

test('a refreshed context has no exact text, and says so', async () => {
  const main = await newSession().open();
  const held = await main.refresh(await main.context());
  expect(() => exactMessages(held)).toThrow('refreshed');
});
