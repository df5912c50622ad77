// Faults that users have reported in other session stores.

import { randomBytes } from 'node:crypto';
import { beforeAll, describe, expect, test } from '@jest/globals';
import { Deployment } from '../../support/deployment.js';
import { assistant, calls, range, result, user } from '../../support/messages.js';

let deployment;
let api;
beforeAll(async () => {
  deployment = new Deployment();
  ({ api } = await deployment.serve());
});

describe('fork and rewind', () => {
  test('a fork has the state of its checkpoint, not of its parent now', async () => {
    const session = api.session();
    await session.call('PATCH', 'state', { state: { data: { memory: 1 } } });
    await session.post('checkpoints/then');
    await session.call('PATCH', 'state', { state: { data: { memory: 2 } } });
    await session.fork('clone', 'then');
    expect((await session.get('context', { ref: 'clone' })).state).toEqual({ data: { memory: 1 } });
    expect((await session.get('context')).state).toEqual({ data: { memory: 2 } });
  });

  test('the ending that a restore left is listed, and can be resumed', async () => {
    const session = api.session();
    for (const turn of ['1', '2', '3']) await session.append([user(turn)]);
    await session.restore('e1');
    await session.append([user('other')]);
    expect(await session.all('branches')).toMatchObject([{ leftBehind: ['e3'] }]);
    expect(await session.all('branches/main/moves')).toContainEqual(
      expect.objectContaining({ kind: 'restore', before: 'e3', head: 'e1' }),
    );
    await session.restore('e3');
    expect(await session.contents()).toEqual(['1', '2', '3']);
  });

  test('a prompt taken back for editing comes with its image, which counts as an image', async () => {
    const url = `data:image/png;base64,${randomBytes(900_000).toString('base64')}`;
    const prompt = user([
      { type: 'text', text: 'What is this?' },
      { type: 'image_url', image_url: { url } },
    ]);
    const session = api.session();
    const { tokens } = await session.append([assistant('Hello.'), prompt]);
    expect(tokens).toBeLessThan(1100);
    await session.fork('edit', 'e2~1');
    expect(await session.contents('edit')).toEqual(['Hello.']);
    expect((await session.get('entries/e2')).message).toEqual(prompt);
  });

  test('a fork keeps every result of parallel calls, in the order of their appending', async () => {
    const messages = [user('go'), calls('a', 'b', 'c'), result('c'), result('a'), result('b')];
    const session = api.session();
    await session.append(messages);
    await session.fork('copy');
    expect((await session.get('context', { ref: 'copy' })).messages).toEqual(messages);
    const history = await session.all('history', { ref: 'copy', limit: 2 });
    expect(history.map(({ message }) => message).reverse()).toEqual(messages);
  });
});

describe('concurrent writers', () => {
  test('of those who expect one head, one wins and the others are told', async () => {
    const other = (await deployment.serve()).api;
    const session = api.session();
    const { version } = await session.append([user('start')]);
    const answers = await Promise.all(
      range(8).map((at) =>
        session
          .on(at % 2 ? other : api)
          .send('POST', 'messages', { messages: [user(`w${at}`)], ifVersion: version }),
      ),
    );
    expect(answers.map(({ status }) => status).sort()).toEqual([200, ...Array(7).fill(409)]);
    const winner = answers.findIndex(({ status }) => status === 200);
    expect(await session.contents()).toEqual(['start', `w${winner}`]);
  });

  test("the server's own move does not make the only client stale", async () => {
    const session = api.session();
    const { version, epoch } = await session.append([user('start')]);
    await session.fork('side');
    await session.append([assistant('found it')], { branch: 'side' });
    const merged = await session.merge(['side']);

    const strict = { messages: [user('next')], ifVersion: version };
    expect(await session.refusal('POST', 'messages', strict)).toMatchObject({
      code: 'stale_write',
      head: merged.head,
      version: merged.version,
    });
    expect((await session.append([user('next')], { ifEpoch: epoch })).parent).toBe(merged.head);
  });

  test('a stale tab never writes to a branch that its user has not seen', async () => {
    const session = api.session();
    const { branch, version, epoch } = await session.append([user('start')]);
    await session.post('branches', { name: 'y', switch: true });
    for (const fence of [{ ifEpoch: epoch }, { ifVersion: version }]) {
      const problem = await session.refusal('POST', 'messages', {
        messages: [user('x')],
        ...fence,
      });
      expect(problem).toMatchObject({ code: 'stale_write', branch: 'y' });
    }
    await session.append([user('x')], { branch, ifEpoch: epoch });
    expect(await session.contents('y')).toEqual(['start']);
  });
});

describe('encoding', () => {
  test.each([
    ['NUL', '"a\\u0000b"'],
    ['a lone surrogate', '"\\ud83d"'],
    ['key order', '{"zebra":1,"alpha":2}'],
    ['integer-like keys', '{"2":0,"1":0}'],
    ['a 64-bit id', '{"id":653247040368672768}'],
    ['spelling', '[ 1.0,\r\n\t1E2, -0, "\\u00e9\\/é🌊\u2028" ]'],
    [
      'names that JavaScript treats specially',
      '{"__proto__":{"a":1},"constructor":{"prototype":1}}',
    ],
    ['a repeated name', '{"a":1,"a":2}'],
  ])('%s comes back exactly, wherever it is stored', async (_, json) => {
    const message = `{"role":"user","content":"a","input":${json}}`;
    const session = api.session();
    await session.call('PUT', 'state', `{"state":{"tools":[${json}]}}`);
    await session.call('PATCH', 'state', { state: { model: 'm' } });
    await session.post('checkpoints/c', `{"notes":{"context":${json}}}`);
    await session.fork('target');
    await session.post('messages', `{"meta":[{"note":${json}}],"messages":[${message}]}`);
    await session.fork('copy');
    await session.merge(['main'], { branch: 'target', strategy: 'verbatim' });

    const textAt = async (path) => (await session.send('GET', path)).text;
    for (const ref of ['main', 'copy', 'target'])
      expect(await session.texts(ref)).toEqual([message]);
    expect(await textAt('export?ref=copy')).toBe(`[${message}]`);
    expect(await textAt('history')).toContain(message);
    expect(await textAt('messages')).toContain(`"meta":[{"note":${json}}]`);
    expect(await textAt('context')).toContain(`"tools":[${json}]`);
    expect(await textAt('checkpoints/c')).toContain(`{"context":${json}}`);
  });
});

describe('growth', () => {
  test('a chain of 20,000 messages can be logged, compared, exported, drawn and merged', async () => {
    const session = api.session();
    await session.call('PUT', '');
    await session.fork('empty');
    const messages = range(20_000).map((at) => user(`${at}`));
    for (const part of range(20))
      await session.append(messages.slice(part * 1000, part * 1000 + 1000));

    expect(await session.all('log')).toHaveLength(22);
    expect((await session.get('diff', { from: 'e0', to: 'main' })).to.entries).toHaveLength(20_000);
    expect(await session.get('export')).toEqual(messages);
    expect((await session.get('graph', { full: true })).nodes).toHaveLength(20_001);
    expect(await session.contents('main~19999')).toEqual(['0']);
    await session.merge(['main'], { branch: 'empty', strategy: 'verbatim' });
    expect((await session.get('context', { ref: 'empty' })).messages).toEqual(messages);

    const drawn = await deployment.run(['graph', '--full', '--session', session.key]);
    expect(drawn.stdout.split('\n').filter((line) => line.includes('*'))).toHaveLength(40_001);
  });
});
