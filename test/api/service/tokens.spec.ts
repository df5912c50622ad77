import { once } from 'node:events';
import { createServer, get } from 'node:http';
import { text } from 'node:stream/consumers';
import { afterAll, beforeAll, describe, expect, test } from '@jest/globals';
import { decodeJwt, exportJWK, generateKeyPair, UnsecuredJWT } from 'jose';
import { Anabranch } from '#client';
import { Deployment, words } from '../../support/deployment.js';
import { describeOnce, testOnce } from '../../support/jest/once.js';
import { assistant, calls, range, result, user } from '../../support/messages.js';
import { mint, SECRET, token } from '../../support/tokens.js';
import { until } from '../../support/waiting.js';

let deployment;
let server;
let root;
beforeAll(async () => {
  deployment = new Deployment({ AUTH_SECRET: SECRET });
  server = await deployment.spawnServer();
  root = server.api.with(await token());
});

const as = async (claims) => server.api.with(await token(claims));
const inSeconds = (seconds) => Math.ceil(Date.now() / 1000) + seconds;

testOnce(
  'a token from the command lets an outside agent into one session, under its own name',
  async () => {
    const made = await deployment.succeed(
      'token create --actor guest --scope read,write --session one --ttl 90s',
    );
    const { sub, exp, iat } = decodeJwt(made.trim());
    expect(sub).toBe('guest');
    expect([90, 91]).toContain(exp - iat);

    const settings = { URL: server.url, TOKEN: made, ACTOR: 'somebody else' };
    await deployment.succeed('append hello --session one', { settings });
    expect(await root.session('one').all('log')).toMatchObject(
      range(2).map(() => ({ actor: { id: 'guest', verified: true } })),
    );
    expect(await deployment.run(words('append hello --session two'), { settings })).toMatchObject({
      code: 6,
      stderr: expect.stringContaining('The token is for "one"'),
    });
    expect(server.output.stdout + server.output.stderr).not.toContain(made.trim().split('.')[2]);
  },
);

testOnce('the list of branches shows who minted the name of their creator', async () => {
  const session = root.session();
  await session.append([user('a')]);
  await session.on((await mint(root, { actor: 'ada' })).api).fork('side');
  const listed = await deployment.succeed(`session list --session ${session.key}`);
  expect(listed).toMatch(/side.*ada \(via root\)/);
});

testOnce.each([
  ['--actor a --scope read', 'Which sessions'],
  ['--session s --scope read', '--actor'],
  ['--actor a --session s --scope read,root', '--scope'],
  ['--actor a --session s --scope read --ttl soon', '--ttl'],
  ['--actor a --session s --scope read --branch a~b', 'cannot name a branch'],
])('token create %s is refused', async (line, cause) => {
  expect(await deployment.run(words(`token create ${line}`))).toMatchObject({
    code: 2,
    stdout: '',
    stderr: expect.stringContaining(cause),
  });
});

test('an import with a token for one branch neither renames the session nor stores a part of a tree', async () => {
  await root.session('named').call('PUT', '', {});
  const guest = (await as({ session: 'named', branch: 'main' })).session('named');
  const node = (id) => [
    id,
    {
      id,
      parent: null,
      message: { author: { role: 'user' }, content: { content_type: 'text', parts: [id] } },
    },
  ];
  const edited = { mapping: Object.fromEntries(['a', 'b'].map(node)), current_node: 'b' };
  expect((await guest.refusal('POST', 'import', edited)).code).toBe('forbidden');
  await guest.post('import?title=Renamed', [user('plain')]);
  expect(await guest.get('')).toMatchObject({ title: null, head: 'e1' });
});

testOnce(
  'without a server, a command needs no token, and one that it is given names its actor',
  async () => {
    await deployment.succeed('append a --session local --actor ada');
    await deployment.succeed('append b --session local', {
      settings: { TOKEN: await token({ sub: 'bob' }) },
    });
    expect((await root.session('local').all('history')).map(({ actor }) => actor)).toEqual([
      { id: 'bob', verified: true },
      { id: 'ada', verified: false },
    ]);
  },
);

testOnce.each([
  ['another issuer', () => token({ iss: 'other' })],
  ['another audience', () => token({ aud: 'other' })],
  ['no expiry', () => token({ exp: undefined })],
  ['no subject', () => token({ sub: undefined })],
  ['a line break in its subject', () => token({ sub: 'a\nb' })],
  ['a start in the future', () => token({ nbf: inSeconds(3000) })],
  ['a list for a branch', () => token({ branch: ['a'] })],
  ['null for a branch', () => token({ branch: null })],
  ['another algorithm', () => token({}, { alg: 'HS512' })],
  ['no signature', async () => new UnsecuredJWT(decodeJwt(await token())).encode()],
  ['no JWT in it', () => 'hello'],
])('a token with %s is 401', async (_, make) => {
  expect(
    (
      await server.api
        .with(await make())
        .session()
        .refusal('PUT', '')
    ).code,
  ).toBe('unauthenticated');
});

test('lists hold all that a token reaches, page by page, and no more', async () => {
  for (const key of ['a', 'a:1', 'a:2', 'a:2:x', 'b:1']) {
    await root.session(key).append([user(key)]);
    await root.session(key).post('checkpoints/c');
  }
  async function seen(session, query = {}) {
    const api = await as({ session, scope: 'read' });
    const keysIn = async (path) =>
      [
        ...new Set(
          (await api.all(path, { ...query, limit: 1 })).map((one) => one.key ?? one.session),
        ),
      ].sort();
    const { items } = await api.get(`/v1/resume?${new URLSearchParams(query)}`);
    const keys = items.map((one) => one.session).sort();
    for (const path of ['/v1/sessions', '/v1/checkpoints', '/v1/audit'])
      expect(await keysIn(path)).toEqual(keys);
    return keys;
  }
  expect(await seen('a:*')).toEqual(['a:1', 'a:2', 'a:2:x']);
  expect(await seen('a:*', { prefix: 'a' })).toEqual(['a:1', 'a:2', 'a:2:x']);
  expect(await seen('a:*', { prefix: 'a:2' })).toEqual(['a:2', 'a:2:x']);
  expect(await seen('a:*', { prefix: 'b' })).toEqual([]);
  expect(await seen('a:2')).toEqual(['a:2']);
  expect(await seen('a:2', { prefix: 'a:2:' })).toEqual([]);
  expect(await seen('absent')).toEqual([]);

  const { next: cursor } = await root.get('/v1/sessions?prefix=a&limit=1');
  const { items } = await (await as({ session: 'b:*' })).get(`/v1/sessions?cursor=${cursor}`);
  expect(items.map(({ key }) => key)).toEqual(['b:1']);
});

test('a policy and a bundle take admin, which does not imply write', async () => {
  const [writer, admin] = [await as({ scope: 'read write' }), await as({ scope: 'admin' })];
  const session = writer.session();
  await session.append([user('a')]);
  const policy = { retainFor: '1d' };
  expect((await session.refusal('PUT', '', { policy })).code).toBe('forbidden');
  expect((await session.on(admin).refusal('PUT', '', { policy, title: 't' })).code).toBe(
    'forbidden',
  );
  expect((await session.on(admin).call('PUT', '', { policy })).policy).toMatchObject(policy);

  const bundle = await session.file({ format: 'anabranch' });
  for (const path of ['import', 'import?format=anabranch'])
    expect((await writer.session().refusal('POST', path, bundle)).code).toBe('forbidden');
  expect((await admin.session().post('import', bundle)).format).toBe('anabranch');
});

describe('a token for one branch', () => {
  async function confined() {
    const whole = root.session();
    await whole.append([user('task')]);
    await whole.fork('guest');
    await whole.append([assistant('private')]);
    await whole.post('checkpoints/theirs');
    return {
      whole,
      guest: whole.on(await as({ sub: 'guest', session: whole.key, branch: 'guest' })),
    };
  }

  test('works there without naming it, and may go back to whatever the branch has held', async () => {
    const { whole, guest } = await confined();
    const { head } = await guest.append([assistant('first try')]);
    await guest.post('checkpoints/mine');
    await guest.restore('e1');
    await guest.append([assistant('second try')]);
    expect((await guest.get('context')).messages.at(-1).content).toBe('second try');
    expect(await guest.contents(head)).toEqual(['task', 'first try']);
    await guest.merge(['mine'], { strategy: 'verbatim' });
    await guest.post(`effects/${await guest.queue()}/claim`);
    const deleting = () => guest.keyed('k').call('DELETE', 'checkpoints/mine');
    expect(await deleting()).toEqual(await deleting());
    expect(await whole.contents('guest')).toEqual(['task', 'second try', 'first try']);
    expect(await whole.contents('main')).toEqual(['task', 'private']);
  });

  test('cannot bring another branch to its own, by any way', async () => {
    const { whole, guest } = await confined();
    await whole.keyed('k').call('PATCH', 'state', { state: {} });
    await whole.fork('twin', 'e1');
    const { revision } = await whole.get('');
    const refusals = [
      await guest.refusal('POST', 'restore/e2'),
      await guest.refusal('POST', 'restore/absent'),
      await guest.refusal('POST', 'restore/main~99'),
      await guest.refusal('POST', 'compactions', { keepFrom: 'main' }),
      await guest.refusal('POST', 'checkpoints/autosave%2Fmain'),
      await guest.refusal('POST', 'checkpoints/peek', { at: 'e2' }),
      await guest.refusal('POST', 'merges', { sources: ['theirs'], preview: true }),
      await guest.refusal('POST', 'merges', { sources: ['twin'], archive: true }),
      await guest.refusal('POST', 'import', [user('a file that parts ways, and would fork')]),
      await guest.keyed('k').refusal('PATCH', 'state', { state: {} }),
    ];
    expect(refusals.map(({ code }) => code)).toEqual(refusals.map(() => 'forbidden'));
    expect(await whole.get('')).toMatchObject({ revision });
  });

  test('lands a merge that somebody else asked for, with all that follows from it', async () => {
    const { whole, guest } = await confined();
    await whole.queue();
    await guest.append([calls('c')]);
    const { id } = await whole.merge(['main'], { branch: 'guest', archive: true, summary: 'news' });
    expect((await guest.append([result('c')])).landed).toEqual([id]);
    expect(await whole.get('branches/main')).toMatchObject({ archived: true });
  });
});

testOnce(
  'live events end when the token expires, and a client with a new one goes on',
  async () => {
    const session = root.session();
    await session.append([user('a')]);
    const headers = { authorization: `Bearer ${await token({ exp: inSeconds(15) })}` };
    const [response] = await once(
      get(`${server.url}/v1/sessions/${session.key}/events`, { headers }),
      'response',
    );
    let tokens = 0;
    const renewing = () => token({ exp: inSeconds(tokens++ === 0 ? 15 : 3600) });
    const events = new Anabranch({ url: server.url, token: renewing })
      .session(session.key)
      .events({ after: 1 });
    const next = events.next();

    expect(await text(response)).toContain('MessagesAppended');
    await until('the client has asked for a new token', () => tokens > 1);
    await session.append([user('b')]);
    expect((await next).value).toMatchObject({ revision: 2 });
    await events.return();
    expect((await fetch(`${server.url}/v1/sessions`, { headers })).status).toBe(401);
  },
);

testOnce(
  'an actor over the limit gets 429 and is told how long to wait; others do not, and the client waits',
  async () => {
    const { api, url } = await new Deployment({ AUTH_SECRET: SECRET, RATE_LIMIT: 1 }).serve();
    const greedy = api.with(await token({ sub: 'greedy' }));
    const answers = await Promise.all(range(25).map(() => greedy.session().send('PUT', '')));
    const refused = answers.filter(({ status }) => status !== 200);
    expect(refused.length).toBeGreaterThan(0);
    for (const { status, json, headers } of refused) {
      expect([status, json.code, headers.get('retry-after')]).toEqual([
        429,
        'rate_limited',
        String(json.retryAfter),
      ]);
    }
    const sessions = await api.with(await token({ sub: 'modest' })).all('/v1/sessions');
    expect(sessions).toHaveLength(answers.length - refused.length);

    const client = new Anabranch({
      url,
      token: await token({ sub: 'greedy', jti: 'another' }),
      retries: 1,
    });
    expect(await client.session('late').put()).toMatchObject({ revision: 0 });
  },
);

describeOnce('with a stand-in for an identity provider', () => {
  const iss = 'https://id.example';
  let provider;
  let keys;
  let isUp = true;
  let fetches = 0;
  const settings = () => ({
    AUTH_JWKS_URL: `http://127.0.0.1:${provider.address().port}/keys`,
    AUTH_ISSUER: iss,
    AUTH_AUDIENCE: 'sessions',
  });
  const issued = (claims, header) =>
    token(
      { iss, aud: ['x', 'sessions'], ...claims },
      { alg: 'RS256', kid: 'k', key: keys.privateKey, ...header },
    );

  beforeAll(async () => {
    keys = await generateKeyPair('RS256');
    const published = JSON.stringify({
      keys: [{ ...(await exportJWK(keys.publicKey)), kid: 'k' }],
    });
    provider = createServer((_, response) => response.writeHead(isUp ? 200 : 500).end(published));
    provider.on('request', () => fetches++);
    await once(provider.listen(0, '127.0.0.1'), 'listening');
  });
  afterAll(() => provider.close());

  test('its tokens count, if issuer and audience are right; while it is away the answer is 503', async () => {
    const { api } = await new Deployment(settings()).serve();
    const statusWith = async (bearer) =>
      (await api.with(await bearer).send('GET', '/v1/sessions')).status;
    isUp = false;
    for (const at of range(30)) expect(await statusWith(issued({ jti: String(at) }))).toBe(503);
    expect(fetches).toBeLessThan(30);
    isUp = true;
    await until('the keys are fetched again', async () => (await statusWith(issued())) === 200);
    expect(await statusWith(issued({ scope: undefined, scp: ['openid', 'read'] }))).toBe(200);
    expect(await statusWith(issued({ scope: 'openid' }))).toBe(403);

    const { privateKey: stranger } = await generateKeyPair('RS256');
    const publicAsSecret = {
      alg: 'HS256',
      key: Buffer.from(JSON.stringify(await exportJWK(keys.publicKey))),
    };
    for (const bearer of [
      issued({ iss: 'anabranch' }),
      issued({ aud: 'x' }),
      issued({}, { key: stranger }),
      issued({}, { kid: 'other' }),
      issued({}, publicAsSecret),
    ])
      expect(await statusWith(bearer)).toBe(401);
  });

  test('tokens from the command count beside them', async () => {
    const both = new Deployment({ ...settings(), AUTH_SECRET: SECRET });
    const { api } = await both.serve();
    const own = await both.succeed('token create --actor a --scope read --session *');
    for (const bearer of [own.trim(), await issued()])
      expect((await api.with(bearer).get('/v1/sessions')).items).toEqual([]);
  });
});
