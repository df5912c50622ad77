import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { request } from 'node:http';
import { afterAll, afterEach, beforeAll, describe, expect, jest, test } from '@jest/globals';
import { decodeJwt } from 'jose';
import { Anabranch } from '#client';
import { Deployment, words } from '../../support/deployment.js';
import { testOnce } from '../../support/jest/once.js';
import { startLlmStandIn } from '../../support/llm-stand-in.js';
import { overHttp } from '../../support/mcp.js';
import { assistant, range, user } from '../../support/messages.js';
import { mint, SECRET, token } from '../../support/tokens.js';

let model;
let deployment;
/** Two instances on the same stores. Tokens are revoked through `one`, and tried on `other`. */
let one;
let other;
let root;
beforeAll(async () => {
  model = await startLlmStandIn();
  deployment = new Deployment({ AUTH_SECRET: SECRET, ...model.settings() });
  [one, other] = [await deployment.serve(), await deployment.serve()];
  root = one.api.with(await token());
});
afterAll(() => model.close());
afterEach(() => jest.restoreAllMocks());

/** Signs a token for a new actor, with the claims `jti` and `iat`. */
async function issued(claims) {
  const [id, iat] = [randomUUID(), Math.floor(Date.now() / 1000)];
  const bearer = await token({ sub: randomUUID(), scope: 'read write', jti: id, iat, ...claims });
  return { id, actor: decodeJwt(bearer).sub, token: bearer, api: one.api.with(bearer) };
}

const revoke = async (api, target, headers) =>
  (await api.send('POST', '/v1/revocations', target, headers)).json;

const statusesOf = (holders, { api } = other) =>
  Promise.all(
    holders.map(
      async (holder) => (await api.with(holder.token).send('GET', '/v1/sessions')).status,
    ),
  );

test('a revoked token and those minted from it fail on every instance, and after a restart', async () => {
  const lead = await issued();
  const [worker, sibling] = [
    await mint(lead.api, { actor: 'a' }),
    await mint(lead.api, { actor: 'a' }),
  ];
  const helper = await mint(worker.api, { actor: 'b' });
  const all = [lead, sibling, worker, helper];
  expect(await statusesOf(all)).toEqual([200, 200, 200, 200]);

  await revoke(root, { id: worker.id });
  expect(await statusesOf(all)).toEqual([200, 200, 401, 401]);
  expect(await statusesOf(all, one)).toEqual([200, 200, 401, 401]);
  const later = await deployment.serve();
  expect(await statusesOf(all, later)).toEqual([200, 200, 401, 401]);
  await later.stop();
  expect((await helper.api.send('POST', '/v1/tokens')).json.detail).toContain(
    'minted from one that was revoked',
  );
});

test("revoking an actor ends its earlier tokens and its workers', but none issued just after", async () => {
  const before = await issued();
  const sub = before.actor;
  const worker = await mint(before.api, { actor: 'worker' });
  const undated = await issued({ sub, iat: undefined, jti: undefined });
  const bystander = await issued();
  const headers = { 'idempotency-key': sub };
  const revocation = await revoke(root, { actor: sub }, headers);
  const after = await issued({ sub });
  const all = [
    before,
    worker,
    undated,
    bystander,
    after,
    await mint(after.api, { actor: 'worker' }),
  ];
  expect(await statusesOf(all)).toEqual([401, 401, 401, 200, 200, 200]);

  // A retry must not end the tokens that were issued since the first try.
  expect(await revoke(other.api.with(await token()), { actor: sub }, headers)).toEqual(revocation);
  expect(await statusesOf([after])).toEqual([200]);
  expect((await revoke(root, { actor: 'x' }, headers)).code).toBe('idempotency_mismatch');
});

describe('who may revoke', () => {
  test('a holder revokes its own token, and those minted from it at any depth', async () => {
    const lead = await issued({ scope: 'read', session: 'k', branch: 'b' });
    const worker = await mint(lead.api);
    const helper = await mint(worker.api);
    await revoke(lead.api, { id: helper.id });
    expect(await statusesOf([lead, worker, helper])).toEqual([200, 200, 401]);
    await revoke(lead.api, { id: lead.id });
    expect(await statusesOf([lead, worker])).toEqual([401, 401]);
  });

  test.each([
    { scope: 'read write approve monitor' },
    { scope: 'admin read', session: 'team:*' },
    { scope: 'admin read', branch: 'main' },
  ])('a token with %j revokes no minter, sibling, stranger or actor', async (claims) => {
    const lead = await issued(claims);
    const [worker, sibling, stranger] = [
      await mint(lead.api),
      await mint(lead.api),
      await issued(),
    ];
    const others = [lead, sibling, stranger];
    for (const { id, actor } of others)
      for (const target of [{ id }, { actor }])
        expect((await revoke(worker.api, target)).code).toBe('forbidden');
    expect((await worker.api.send('GET', '/v1/revocations')).status).toBe(403);
    expect(await statusesOf(others)).toEqual([200, 200, 200]);
  });

  test('whoever finds a token can revoke it, even if it has no id', async () => {
    const found = await issued({ jti: undefined });
    const [worker, finder] = [
      await mint(found.api),
      await issued({ sub: found.actor, jti: undefined, n: 2 }),
    ];
    expect((await revoke(finder.api, { token: found.token })).id).toMatch(/^sha256:\w{64}$/);
    expect(await statusesOf([found, worker, finder])).toEqual([401, 401, 200]);
  });
});

test('a request that names nothing, two things or a token as an id stores nothing', async () => {
  const { token: bearer } = await issued();
  const before = await root.all('/v1/revocations');
  for (const target of [
    {},
    { id: 'a', actor: 'b' },
    { id: '' },
    { id: bearer },
    { token: `${bearer}x` },
  ]) {
    const answer = await revoke(root, target);
    expect(answer.code).toBe('invalid_request');
    expect(JSON.stringify(answer)).not.toContain(bearer.split('.')[2]);
  }
  expect(await root.all('/v1/revocations')).toEqual(before);
});

test('a token that is not valid yet can be revoked, and one that expired long ago need not be', async () => {
  const now = Math.floor(Date.now() / 1000);
  const [early, old] = [await issued({ nbf: now + 600 }), await issued({ exp: now - 4000 })];
  expect((await revoke(root, { token: early.token })).id).toBe(early.id);
  expect((await revoke(root, { token: old.token })).detail).toContain('needs no revoking');
});

test('a holder can store no text of its own, and no second revocation of a token', async () => {
  const lead = await issued();
  const { id } = await mint(lead.api);
  const before = await root.all('/v1/revocations');
  for (const madeUp of [`${id.split('.')[0]}.any text`, `any text.${id}`, `${id}0`])
    expect((await revoke(lead.api, { id: madeUp })).code).toBe('forbidden');
  const first = await revoke(lead.api, { id });
  expect(await revoke(other.api.with(lead.token), { id })).toEqual(first);
  expect(await root.all('/v1/revocations')).toHaveLength(before.length + 1);
});

test('revocations sent to two instances at once are all on record, with who sent them', async () => {
  const lead = await issued();
  const workers = await Promise.all(range(12).map(() => mint(lead.api)));
  await Promise.all(
    workers.map(({ id }, at) => revoke([one, other][at % 2].api.with(lead.token), { id })),
  );
  expect(new Set(await statusesOf(workers))).toEqual(new Set([401]));
  const listed = await root.all('/v1/revocations', { limit: 5 });
  expect(
    listed
      .filter(({ by }) => by.id === lead.actor)
      .map(({ id }) => id)
      .sort(),
  ).toEqual(workers.map(({ id }) => id).sort());
});

describe('what is open when its token is revoked', () => {
  async function started() {
    const session = root.session();
    await session.append([user('a'), assistant('b'), user('c'), assistant('d')]);
    const lead = await issued();
    const worker = await mint(lead.api);
    return { session, worker, end: () => revoke(root, { id: lead.id }) };
  }

  test('a stream of events ends, with nothing that was written later', async () => {
    const { session, worker, end } = await started();
    const client = new Anabranch({ url: other.url, token: worker.token });
    const events = client.session(session.key).events({ after: 0 });
    await events.next();
    const next = events.next().catch((error) => error);
    await end();
    await session.append([user('too late')]);
    expect(await next).toMatchObject({ code: 'unauthenticated' });
  });

  test('a wait for a job ends, while the job goes on', async () => {
    const { session, worker, end } = await started();
    await session.fork('side');
    await session.append([user('try it'), assistant('tried')], { branch: 'side' });
    const { id } = await session.post('merges', { sources: ['side'] });
    await model.nextCall();
    const waiting = session.on(other.api.with(worker.token)).send('GET', `jobs/${id}?wait=90`);
    await end();
    expect((await waiting).status).toBe(401);
    expect((await session.post(`jobs/${id}/cancel`)).status).toBe('cancelled');
  });

  test('an MCP client can call no more tools', async () => {
    const { worker, end } = await started();
    const mcp = await overHttp(other.url, { headers: worker.api.headers });
    await mcp.succeed('list_sessions');
    await end();
    await expect(mcp.call('list_sessions')).rejects.toThrow();
  });

  test.each([
    ['messages', { messages: [user('late')] }],
    ['import', [user('late')]],
  ])('a request to %s whose body is held back writes nothing', async (path, body) => {
    const { session, worker, end } = await started();
    const headers = { authorization: `Bearer ${worker.token}`, 'content-type': 'application/json' };
    const held = request(`${other.url}/v1/sessions/${session.key}/${path}`, {
      method: 'POST',
      headers,
    });
    const answered = once(held, 'response');
    held.write(' ');
    await statusesOf([worker]);
    await end();
    held.end(JSON.stringify(body));
    expect((await answered)[0].resume().statusCode).toBe(401);
    expect(await session.eventTypes()).toEqual(['SessionCreated', 'MessagesAppended']);
  });

  test.each([
    ['messages', 'revoked', 61, 401],
    ['import', 'revoked', 61, 401],
    ['messages', 'valid', 61, 200],
    ['messages', 'revoked', 121, 401],
  ])(
    'a request to %s with a %s token of an hour, whose body comes after %i minutes, gets %i',
    async (path, state, minutes, status) => {
      const { session, worker, end } = await started();
      const headers = {
        authorization: `Bearer ${worker.token}`,
        'content-type': 'application/json',
      };
      const held = request(`${other.url}/v1/sessions/${session.key}/${path}`, {
        method: 'POST',
        headers,
      });
      const answered = once(held, 'response');
      held.write(' ');
      await statusesOf([worker]);
      if (state === 'revoked') await end();
      const { now } = Date;
      jest.spyOn(Date, 'now').mockImplementation(() => now() + minutes * 60_000);
      held.end(JSON.stringify({ messages: [user('late')] }));
      expect((await answered)[0].resume().statusCode).toBe(status);
    },
  );
});

testOnce('the command revokes with or without a server, which logs no token', async () => {
  const stores = new Deployment({ AUTH_SECRET: SECRET, LOG_LEVEL: 'info' });
  const server = await stores.spawnServer();
  const run = async (line, settings, input) =>
    stores.run(words(line), { settings: { LOG_LEVEL: 'error', ...settings }, input });
  const { stdout } = await run('token create --actor ada --scope read --session * --json');
  const [made, piped, named] = [JSON.parse(stdout), await issued(), await issued({ sub: 'bob' })];
  const worker = await mint(server.api.with(made.token));
  const remote = { URL: server.url, TOKEN: await token() };

  expect(await run('token revoke', { ...remote, ACTOR: 'root' })).toMatchObject({ code: 2 });
  expect((await run(`token revoke ${made.id}`, remote)).stdout).toContain(
    `Revoked the token ${made.id}`,
  );
  await run('token revoke -', remote, `${piped.token}\n`);
  await run('token revoke --actor bob', { ACTOR: 'ops' });
  expect(await statusesOf([made, worker, piped, named], server)).toEqual([401, 401, 401, 401]);
  expect(await run('sessions list', { TOKEN: worker.token })).toMatchObject({
    code: 6,
    stderr: expect.stringContaining('revoked'),
  });
  expect((await run('token revocations', remote)).stdout).toMatch(
    /✓ root +the token [^]* ops +the tokens of bob/,
  );

  const logged = server.output.stdout + server.output.stderr;
  expect(logged).toContain(made.id);
  for (const { token: bearer } of [made, worker, piped])
    expect(logged).not.toContain(bearer.split('.')[2]);
});
