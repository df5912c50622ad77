import { beforeAll, expect, test } from '@jest/globals';
import { decodeJwt } from 'jose';
import { Anabranch } from '#client';
import { Deployment, words } from '../../support/deployment.js';
import { testOnce } from '../../support/jest/once.js';
import { range, user } from '../../support/messages.js';
import { mint, SECRET, token } from '../../support/tokens.js';

let server;
let root;
let lead;
const LEAD = { sub: 'lead', scope: 'read write', session: 'job:*' };
beforeAll(async () => {
  server = await new Deployment({ AUTH_SECRET: SECRET }).serve();
  [root, lead] = [server.api.with(await token()), server.api.with(await token(LEAD))];
});

const tryMinting = (api, request) => api.send('POST', '/v1/tokens', request);

test('an ordinary token mints a narrower one, whose writes name both the worker and the minter', async () => {
  await lead.session('job:1').append([user('a')]);
  await lead.session('job:1').fork('try');
  const asked = { actor: 'worker-1', scope: 'write', session: 'job:1', branch: 'try', ttl: '10m' };
  const worker = await mint(lead, asked);
  const { jti, exp, iat } = decodeJwt(worker.token);
  expect([jti, exp * 1000]).toEqual([worker.id, Date.parse(worker.expiresAt)]);
  expect([600, 601]).toContain(exp - iat);

  await worker.api.session('job:1').append([user('b')]);
  const messages = [user('c')];
  for (const [key, method, body] of [
    ['job:2', 'POST', { messages }],
    ['job:1', 'POST', { messages, branch: 'main' }],
    ['job:1', 'GET'],
  ])
    expect((await worker.api.session(key).refusal(method, 'messages', body)).status).toBe(403);

  const actor = { id: 'worker-1', verified: true, mintedBy: ['lead'] };
  for (const name of ['worker-1', 'lead']) {
    const found = await root.all('/v1/audit', {
      actor: name,
      branch: 'try',
      type: 'MessagesAppended',
    });
    expect(found.map((event) => event.actor)).toEqual([actor]);
  }
});

test('what is left out is inherited, and a token under the same name is the same actor', async () => {
  const bearer = await token({ ...LEAD, branch: 'main', exp: Math.floor(Date.now() / 1000) + 300 });
  const copy = await new Anabranch({ url: server.url, token: bearer }).createToken();
  expect(copy).toMatchObject({
    actor: 'lead',
    scopes: ['read', 'write'],
    session: 'job:*',
    branch: 'main',
  });
  expect(decodeJwt(copy.token).exp).toBe(decodeJwt(bearer).exp);
  await server.api
    .with(copy.token)
    .session('job:same')
    .append([user('a')]);
  expect((await root.session('job:same').get('')).createdBy).toEqual({
    id: 'lead',
    verified: true,
  });
});

test('a token for an hour can ask for an hour, and gets what it has left', async () => {
  const bearer = await token({ exp: Math.floor(Date.now() / 1000) + 3590 });
  const minted = await mint(server.api.with(bearer), { ttl: '1h', scope: ['read', 'monitor'] });
  expect(decodeJwt(minted.token)).toMatchObject({
    exp: decodeJwt(bearer).exp,
    scope: 'read monitor',
  });
});

test.each([
  [{}, { scope: 'read,approve' }],
  [{}, { scope: ['admin'] }],
  [{}, { session: '*' }],
  [{}, { session: 'job*' }],
  [{}, { session: 'other' }],
  [{ session: 'job:1' }, { session: 'job:1*' }],
  [{ session: 'job:1' }, { session: 'job:12' }],
  [{ session: undefined }, { session: 'job:1' }],
  [{ branch: 'try' }, { branch: 'main' }],
  [{}, { ttl: '62m' }],
])('a token with %j cannot mint %j', async (claims, request) => {
  const api = server.api.with(await token({ ...LEAD, ...claims }));
  expect((await tryMinting(api, request)).json).toMatchObject({
    code: 'forbidden',
    detail: expect.stringContaining('more access than its own'),
  });
});

test.each([
  { scope: '' },
  { scope: 'read root' },
  { scope: [1] },
  { scope: null },
  { actor: '' },
  { actor: 'a\nb' },
  { session: null },
  { branch: 'a~b' },
  { ttl: 'soon' },
  { ttl: 0 },
  { minters: [] },
])('%j is refused, by the name of its field', async (request) => {
  expect((await tryMinting(lead, request)).json).toMatchObject({
    status: 400,
    field: Object.keys(request)[0],
  });
});

test('minting goes eight tokens deep, and names each minter once', async () => {
  let api = lead;
  for (const actor of ['a', 'a', 'b', 'lead', 'c', 'c', 'c', 'd'])
    ({ api } = await mint(api, { actor }));
  expect((await api.session('job:deep').call('PUT', '')).createdBy).toEqual({
    id: 'd',
    verified: true,
    mintedBy: ['lead', 'a', 'b', 'lead', 'c'],
  });
  expect((await tryMinting(api, {})).json.detail).toContain('the limit');
});

test("a token in another worker's name gets nothing of that worker's claim", async () => {
  const session = root.session('job:effects');
  await session.append([user('a')]);
  const id = await session.queue({ payload: 'for the claimant' });
  const real = session.on(server.api.with(await token({ ...LEAD, sub: 'mailer' })));
  const namesake = session.on((await mint(lead, { actor: 'mailer' })).api);
  const path = `effects/${id}`;
  await real.keyed('k').post(`${path}/claim`);
  expect((await namesake.keyed('k').refusal('POST', `${path}/claim`)).code).toBe(
    'effect_not_claimable',
  );
  expect((await namesake.refusal('POST', `${path}/complete`)).code).toBe('forbidden');
  expect((await real.post(`${path}/complete`)).status).toBe('completed');
});

testOnce("minted tokens use up their minter's rate limit, and not their namesakes'", async () => {
  const { api } = await new Deployment({ AUTH_SECRET: SECRET, RATE_LIMIT: 1 }).serve();
  const minter = api.with(await token(LEAD));
  const workers = await Promise.all(range(5).map((at) => mint(minter, { actor: `w${at}` })));
  const answers = await Promise.all(
    range(40).map((at) => workers[at % 5].api.send('GET', '/v1/sessions')),
  );
  expect(answers.map(({ status }) => status)).toContain(429);
  const namesake = api.with(await token({ sub: 'w0' }));
  const own = await Promise.all(range(10).map(() => namesake.send('GET', '/v1/sessions')));
  expect(own.map(({ status }) => status)).not.toContain(429);
});

testOnce('a server without a secret says what it lacks', async () => {
  const { api } = await new Deployment().serve();
  for (const [path, body] of [
    ['/v1/tokens', { actor: 'a' }],
    ['/v1/revocations', { actor: 'a' }],
  ])
    expect((await api.send('POST', path, body)).json).toMatchObject({
      status: 400,
      detail: expect.stringContaining('ANABRANCH_AUTH_SECRET'),
    });
});

testOnce(
  'without the secret, the command has the server mint, and the log shows the minter',
  async () => {
    const outside = new Deployment({ URL: server.url, TOKEN: await token(LEAD) });
    const TOKEN = await outside.succeed('token create --actor ada --scope write --session job:cli');
    await outside.succeed('append hello -s job:cli', { settings: { TOKEN } });
    expect(await outside.succeed('log -s job:cli')).toContain('✓ ada (via lead)');
    expect(await outside.succeed('log -s job:cli --format csv')).toContain(',ada (via lead),true,');
    expect(await outside.run(words('token create --scope admin'))).toMatchObject({
      code: 6,
      stdout: '',
      stderr: expect.stringContaining('lacks the scope "admin"'),
    });
  },
);
