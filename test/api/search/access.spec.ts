import { beforeAll, expect, test } from '@jest/globals';
import { Deployment } from '../../support/deployment.js';
import { assistant, range, user } from '../../support/messages.js';
import { SECRET, token } from '../../support/tokens.js';

let server;
let root;
beforeAll(async () => {
  server = await new Deployment({ AUTH_SECRET: SECRET, RATE_LIMIT: 'off' }).serve();
  root = server.api.with(await token());
});

const reader = async (claims) => server.api.with(await token({ scope: 'read', ...claims }));

/** Returns the exact text of every page. */
async function pages(api, path, query) {
  const texts = [];
  for (let cursor = {}; cursor;) {
    const { text, json } = await api.send(
      'GET',
      `${path}?${new URLSearchParams({ ...query, ...cursor })}`,
    );
    texts.push(text);
    cursor = json.next && { cursor: json.next };
  }
  return texts;
}

const mixed = range(9).map((at) =>
  user(`${'salt '.repeat(1 + (at % 3))}${'pepper '.repeat(3 - (at % 3))}${'x '.repeat(at * 20)}`),
);

test.each([
  ['a prefix', { session: 'ours:*' }, 'ours:1', 'ours'],
  ['one session', { session: 'one' }, 'one', 'one more'],
  ['one branch', { session: 'forked', branch: 'main' }, 'forked', 'forked'],
])(
  'what a token for %s may not read changes no byte of its pages',
  async (_, claims, key, other) => {
    await root.session(key).append(mixed);
    const api = await reader(claims);
    const everything = () =>
      Promise.all(
        ['salt pepper', 'salt', 'hidden'].map((q) => pages(api, '/v1/search', { q, limit: 3 })),
      );
    const before = await everything();
    expect(before.map(({ length }) => length)).toEqual([3, 3, 1]);

    await root.session(other).append([user('hidden')], {
      branch: other === key ? (await root.session(key).fork('side')).branch : 'main',
    });
    await root.session(other).append(
      range(300).map((at) => user(`salt hidden ${'long '.repeat(at)}`)),
      { branch: other === key ? 'side' : 'main' },
    );
    expect(await root.all('/v1/search', { q: 'hidden', prefix: other })).not.toEqual([]);
    expect(await everything()).toEqual(before);
    // The rebuilt index gives every text another id.
    await root.send('POST', '/v1/projections/rebuild');
    expect(await everything()).toEqual(before);
  },
);

test("a cursor from another caller's search does not tell whether its hit exists", async () => {
  await root.session('mine').append([user('clove')]);
  await root.session('theirs').append([user('clove'), user('clove')]);
  await root.session('mine').append([user('clove')]);
  const [, second] = await pages(root, '/v1/search', { q: 'clove', limit: 1 });
  const api = await reader({ session: 'mine' });
  const search = () => api.get(`/v1/search?q=clove&cursor=${JSON.parse(second).next}`);
  const before = await search();
  await root.session('theirs').call('DELETE', '');
  expect([before.items.length, await search()]).toEqual([2, before]);
  expect(await api.all('/v1/search', { q: 'clove', prefix: 'th' })).toEqual([]);
});

test('a token for one branch finds exactly the entries that it can open, and its own notes', async () => {
  const session = root.session('tree');
  await session.append([user('mint shared')]);
  for (const name of ['own', 'copied', 'summed', 'apart']) {
    await session.fork(name);
    await session.append([assistant(`mint ${name}`)], { branch: name });
  }
  await session.merge(['copied'], { branch: 'own', strategy: 'verbatim' });
  await session.merge(['summed'], { branch: 'own', summary: 'mint summary' });
  await session.append([user('mint undone')], { branch: 'own' });
  await session.post('undo', { branch: 'own' });
  await session.post('checkpoints/ours', { branch: 'own', notes: { task: 'mint noted' } });
  await session.post('checkpoints/theirs', {
    branch: 'apart',
    at: 'e1',
    notes: { task: 'mint secret' },
  });
  await session.post('checkpoints/misfiled', {
    branch: 'own',
    at: 'apart',
    notes: { task: 'mint secret' },
  });
  await session.close();

  const api = await reader({ session: 'tree', branch: 'own' });
  const found = await api.all('/v1/search', { q: 'mint' });
  const words = (hits) =>
    hits
      .map(({ snippet }) => /mint (\w+)/.exec(snippet)[1])
      .sort()
      .join(' ');
  expect(words(found.filter(({ checkpoint }) => !checkpoint?.startsWith('auto')))).toBe(
    'copied noted own shared summary undone',
  );
  expect(await session.on(api).all('search', { q: 'mint' })).toEqual(found);
  for (const { entry } of found)
    expect((await session.on(api).get(`entries/${entry}`)).id).toBe(entry);
  expect(await session.on(api).all('search', { q: 'mint summed', ref: 'own' })).toEqual([]);
  expect((await session.on(api).refusal('GET', 'search?q=mint&ref=apart')).code).toBe('forbidden');
});
