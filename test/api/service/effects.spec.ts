import { beforeAll, describe, expect, test } from '@jest/globals';
import { Anabranch } from '#client';
import { Deployment } from '../../support/deployment.js';
import { testOnce } from '../../support/jest/once.js';
import { claude, jsonLines } from '../../support/log-lines.js';
import { assistant, calls, range, user } from '../../support/messages.js';
import { SECRET, token } from '../../support/tokens.js';
import { until } from '../../support/waiting.js';

let deployment;
let servers;
let api;
beforeAll(async () => {
  deployment = new Deployment({ JOB_LEASE_SECONDS: 3600 });
  servers = await Promise.all([deployment.serve(), deployment.serve()]);
  [{ api }] = servers;
});

async function started() {
  const session = api.session();
  await session.append([user('Mail Bob')]);
  await session.post('checkpoints/start');
  return session;
}

const statusOf = async (session, id) => (await session.get(`effects/${id}`)).status;
const codeOf = async (session, id, verb, body) =>
  (await session.refusal('POST', `effects/${id}/${verb}`, body)).code;

test('an effect is queued, approved, claimed and completed, and says who did each', async () => {
  const session = await started();
  const payload = '{"to":"bob", "n":1.50}';
  const { id, ...queued } = await session
    .as('agent')
    .post('effects', `{"kind":"send","needsApproval":true,"payload":${payload}}`);
  expect(queued).toMatchObject({
    status: 'awaiting_approval',
    branch: 'main',
    head: 'e1',
    epoch: 0,
  });
  expect(await codeOf(session, id, 'claim')).toBe('effect_not_claimable');
  expect(await codeOf(session, id, 'complete')).toBe('effect_conflict');

  await session.as('ada').post(`effects/${id}/approve`, { reason: 'fine' });
  expect((await session.as('worker').send('POST', `effects/${id}/claim`)).text).toContain(payload);
  for (const verb of ['cancel', 'deny', 'approve'])
    expect(await codeOf(session, id, verb)).toBe('effect_conflict');
  await session.as('worker').post(`effects/${id}/complete`, { result: { sent: true } });

  expect(await session.on(servers[1].api).all('effects')).toMatchObject([
    {
      status: 'completed',
      queued: { actor: { id: 'agent' } },
      decision: { actor: { id: 'ada' }, reason: 'fine' },
      claim: { actor: { id: 'worker' } },
      completion: { actor: { id: 'worker' }, result: { sent: true } },
    },
  ]);
  expect(await codeOf(session, id, 'complete')).toBe('effect_conflict');
  expect(await session.get('context')).toMatchObject({ version: 1 });
});

test('one that is denied, cancelled or has failed is never handed out', async () => {
  const session = await started();
  const [denied, takenBack, cancelled, failed, open] = [
    await session.queue({ needsApproval: true }),
    await session.queue({ needsApproval: true }),
    await session.queue(),
    await session.queue(),
    await session.queue({ kind: 'draft' }),
  ];
  const steps = [
    `${denied}/deny`,
    `${takenBack}/approve`,
    `${takenBack}/deny`,
    `${cancelled}/cancel`,
    `${failed}/claim`,
  ];
  for (const step of steps) await session.post(`effects/${step}`);
  await session.post(`effects/${failed}/complete`, { failed: true });
  for (const id of [denied, takenBack, cancelled, failed]) {
    expect(await codeOf(session, id, 'claim')).toBe('effect_not_claimable');
    expect(await codeOf(session, id, 'approve')).toBe('effect_conflict');
  }
  const idsOf = async (query) =>
    (await session.all('effects', { ...query, limit: 1 })).map(({ id }) => id);
  expect(await idsOf({ status: 'denied,failed' })).toEqual([denied, takenBack, failed]);
  expect(await idsOf({ kind: 'draft' })).toEqual([open]);
  expect((await session.refusal('GET', 'effects?branch=mian')).code).toBe('ref_not_found');
  expect(await codeOf(session, 'fx999', 'claim')).toBe('effect_not_found');
  expect(
    (await session.refusal('POST', 'effects', { kind: 'send', needsApproval: null })).field,
  ).toBe('needsApproval');
});

test('a denial after an approval keeps both, with their reasons', async () => {
  const session = await started();
  const id = await session.queue({ needsApproval: true });
  await session.as('ada').post(`effects/${id}/approve`, { reason: 'fine' });
  await session.as('bob').post(`effects/${id}/deny`, { reason: 'not fine' });
  const denial = { actor: { id: 'bob' }, reason: 'not fine' };
  expect(await session.on(servers[1].api).get(`effects/${id}`)).toMatchObject({
    status: 'denied',
    approval: { actor: { id: 'ada' }, reason: 'fine' },
    denial,
    decision: denial,
  });
});

describe('a claim', () => {
  const race = (session, id, keyOf) =>
    Promise.all(
      range(20).map((at) =>
        session
          .on(servers[at % 2].api)
          .as(`worker-${at}`)
          .keyed(keyOf(at))
          .send('POST', `effects/${id}/claim`),
      ),
    );

  test.each([
    ['keys of their own', (at) => `try-${at}`],
    ['the same idempotency key', () => 'claim'],
  ])('goes to one of 20 workers on two instances, with %s', async (_, keyOf) => {
    const session = await started();
    const id = await session.queue();
    const answers = await race(session, id, keyOf);
    const outcomes = answers.map(({ json }) => json.code ?? json.status);
    expect(outcomes.toSorted()).toEqual([
      'claimed',
      ...range(19).map(() => 'effect_not_claimable'),
    ]);
    expect(await session.all('log', { type: 'EffectClaimed' })).toMatchObject([
      { actor: { id: `worker-${outcomes.indexOf('claimed')}` } },
    ]);

    const retries = await race(session, id, keyOf);
    expect(retries.filter(({ status }) => status === 200).map(({ text }) => text)).toEqual([
      answers[outcomes.indexOf('claimed')].text,
    ]);
  });

  test('that races with a restore either wins and is reported, or loses', async () => {
    for (const round of range(20)) {
      const session = await started();
      const id = await session.queue();
      const [claim, restored] = await Promise.all([
        session.on(servers[round % 2].api).send('POST', `effects/${id}/claim`),
        session.on(servers[1].api).restore('start'),
      ]);
      const [cancelledEffects, claimedEffects] = claim.status === 200 ? [[], [id]] : [[id], []];
      expect(restored).toMatchObject({ cancelledEffects, claimedEffects });
    }
  });

  test('that expires is of unknown outcome, is not handed out again, and can still be settled', async () => {
    const session = await started();
    const ids = [await session.queue(), await session.queue()];
    for (const id of ids) await session.post(`effects/${id}/claim`, { leaseSeconds: 0.1 });
    await until(
      'the leases have run out',
      async () => (await session.all('effects', { status: 'unknown' })).length === 2,
    );
    expect(await session.refusal('POST', `effects/${ids[0]}/claim`)).toMatchObject({
      code: 'effect_not_claimable',
      effectStatus: 'unknown',
    });
    expect((await session.restore('start')).claimedEffects).toEqual(ids);

    await session.post(`effects/${ids[0]}/complete`);
    await session.post(`effects/${ids[1]}/cancel`);
    expect(await session.restore('start')).toMatchObject({
      claimedEffects: [],
      completedEffects: [ids[0]],
    });
  });

  test("is its holder's to report on, unless somebody who may approve steps in", async () => {
    const { api: guarded } = await deployment.serve({ AUTH_SECRET: SECRET });
    const session = await started();
    const as = async (sub, scope = 'write') =>
      session.on(guarded.with(await token({ sub, scope })));
    const ids = [await session.queue(), await session.queue()];
    for (const id of ids) await (await as('holder')).post(`effects/${id}/claim`);
    expect(await codeOf(await as('other'), ids[0], 'complete')).toBe('forbidden');
    await (await as('holder')).post(`effects/${ids[0]}/complete`);
    await (await as('operator', 'write approve')).post(`effects/${ids[1]}/complete`);
  });
});

describe('authority does not travel', () => {
  test('a restore cancels what is unclaimed, and lists what has happened; so does its retry', async () => {
    const session = await started();
    await session.fork('other');
    const elsewhere = await session.queue({ branch: 'other' });
    const [done, running, queued] = [
      await session.queue(),
      await session.queue(),
      await session.queue(),
    ];
    for (const step of [`${done}/claim`, `${done}/complete`, `${running}/claim`])
      await session.post(`effects/${step}`);
    const { head } = await session.append([assistant('Sent.')]);

    const restored = await session.keyed('k').restore('start');
    expect(restored).toMatchObject({
      cancelledEffects: [queued],
      claimedEffects: [running],
      completedEffects: [done],
    });
    expect(await codeOf(session.on(servers[1].api), queued, 'claim')).toBe('effect_not_claimable');
    expect(await statusOf(session, elsewhere)).toBe('queued');

    await session.post(`effects/${running}/complete`);
    await session.restore(head);
    expect(await statusOf(session, queued)).toBe('cancelled');
    expect(await session.on(servers[1].api).keyed('k').restore('start')).toEqual(restored);
  });

  test.each([
    ['a restore to where it is', (session) => session.restore('main')],
    [
      'replaceLast',
      async (session) => session.append([user('Mail Eve')], { replaceLast: 1, ifVersion: 1 }),
    ],
    ['an archive', (session) => session.call('PATCH', 'branches/main', { archived: true })],
  ])('%s cancels too', async (_, act) => {
    const session = await started();
    const id = await session.queue();
    expect((await act(session)).cancelledEffects).toEqual([id]);
    await session.call('PATCH', 'branches/main', { archived: false });
    expect(await codeOf(session, id, 'claim')).toBe('effect_not_claimable');
  });

  test("so does a rewind in a tool's log", async () => {
    const session = api.session();
    const lines = [
      claude.user('u1', null),
      claude.reply('a1', 'u1'),
      claude.user('u2', 'a1'),
      claude.reply('a2', 'u2'),
    ];
    await session.post('import', jsonLines(lines.slice(0, 3)));
    const id = await session.queue();
    await session.post('import', jsonLines(lines));
    expect(await statusOf(session, id)).toBe('queued');
    const done = await session.queue();
    for (const verb of ['claim', 'complete']) await session.post(`effects/${done}/${verb}`);
    expect(
      await session.post('import', jsonLines([...lines, claude.user('u3', 'a1')])),
    ).toMatchObject({ cancelledEffects: [id], completedEffects: [done] });
    expect(await session.append([claude.user('u4', 'a1')])).toMatchObject({
      cancelledEffects: [],
      completedEffects: [done],
    });
  });

  test('neither a fork nor a merge takes an effect along, and a merge that archives cancels it', async () => {
    const session = await started();
    const id = await session.queue({ needsApproval: true });
    await session.post(`effects/${id}/approve`);
    await session.fork('idea');
    expect(await session.all('effects', { branch: 'idea' })).toEqual([]);
    expect(await codeOf(session, id, 'claim', { branch: 'idea' })).toBe('effect_not_claimable');

    await session.append([assistant('Draft')], { branch: 'idea' });
    const draft = await session.queue({ branch: 'idea' });
    expect((await session.merge(['idea'], { archive: true })).cancelledEffects).toEqual([draft]);
    await session.compact({ summary: 'All of it', keepTokens: 0 });
    expect([await statusOf(session, id), await statusOf(session, draft)]).toEqual([
      'approved',
      'cancelled',
    ]);
  });

  test('going back to a pending approval does not reuse the answer', async () => {
    const session = await started();
    await session.append([calls('c')]);
    const id = await session.queue({ needsApproval: true });
    await session.post('checkpoints/pending');
    await session.post(`effects/${id}/approve`);
    await session.restore('pending');
    expect(await codeOf(session, id, 'claim')).toBe('effect_not_claimable');
    expect(await codeOf(session, id, 'approve')).toBe('effect_conflict');
    expect(await codeOf(session, await session.queue({ needsApproval: true }), 'claim')).toBe(
      'effect_not_claimable',
    );
  });

  test.each(['anthropic', 'openai-chat'])(
    'a call that awaits approval is not shown to %s as run',
    async (provider) => {
      const session = await started();
      await session.append([calls('c')]);
      const id = await session.queue({ needsApproval: true });
      await session.append([user('Yes, and another thing')]);
      const { messages, repairs } = await session.get('context', { for: provider });
      expect(repairs).toMatchObject([{ entry: 'e2' }]);
      expect(JSON.stringify(messages)).toContain('may never have been run or approved');
      expect(await statusOf(session, id)).toBe('awaiting_approval');
    },
  );

  test.each([
    [
      { shell: true, web: true, pay: false, mail: ['a', 'b'] },
      { web: true, mail: ['a'] },
      ['shell', 'mail'],
    ],
    [['shell', { tool: 'web' }, 'mail'], ['mail'], ['shell', { tool: 'web' }]],
  ])(
    'grants %j come back with the ref and are reported, unless they are dropped',
    async (all, fewer, revivedGrants) => {
      const session = await started();
      const { head } = await session.call('PUT', 'state', { state: { model: 'm', grants: all } });
      const { head: revoked } = await session.call('PUT', 'state', { state: { grants: fewer } });
      const stateOf = async (ref) => (await session.get('context', { ref })).state;

      expect(await session.fork('kept', head)).toMatchObject({ revivedGrants });
      expect(
        await session.post('branches', { name: 'bare', from: head, grants: 'drop' }),
      ).toMatchObject({ revivedGrants: [] });
      expect([await stateOf('kept'), await stateOf('bare')]).toEqual([
        { model: 'm', grants: all },
        { model: 'm' },
      ]);

      expect(await session.restore(head, { grants: 'drop' })).toMatchObject({
        before: revoked,
        revivedGrants: [],
      });
      expect(await stateOf('main')).toEqual({ model: 'm' });
      await session.restore(revoked);
      expect(await session.restore(head)).toMatchObject({ head, revivedGrants });
    },
  );
});

test.each(['granted', 'idea~1', 'e2'])(
  'a fork from %s reports a grant that its branch has taken away since',
  async (from) => {
    const session = await started();
    await session.call('PUT', 'state', { state: { grants: ['shell'] } });
    await session.post('branches', { name: 'idea', switch: from === 'e2' });
    await session.post('checkpoints/granted', { branch: 'idea' });
    await session.call('PUT', 'state', { state: {}, branch: 'idea' });
    expect((await session.fork('again', from)).revivedGrants).toEqual(['shell']);
  },
);

describe('a stale client', () => {
  test('cannot queue on, or write to, a branch that it never saw', async () => {
    const session = await started();
    const handle = await new Anabranch({ url: servers[1].url }).session(session.key).open();
    const { epoch: ifEpoch } = await session.get('context');
    await session.post('branches', { name: 'other', switch: true });
    expect((await session.refusal('POST', 'effects', { kind: 'send', ifEpoch })).code).toBe(
      'stale_write',
    );
    expect(
      (await session.refusal('POST', 'messages', { messages: [user('b')], ifEpoch })).code,
    ).toBe('stale_write');
    expect(await handle.queueEffect('send')).toMatchObject({ branch: 'main' });

    await session.restore('start', { branch: 'main' });
    await expect(handle.queueEffect('send')).rejects.toMatchObject({ code: 'stale_write' });
  });

  test('has to fence, under requireFence', async () => {
    const session = await started();
    await session.keyed('k').append([assistant('b')]);
    await session.call('PUT', '', { policy: { requireFence: true } });
    const writes = [
      ['POST', 'messages', { messages: [user('c')] }],
      ['PATCH', 'state', { state: {} }],
      ['PUT', 'state', { state: {} }],
      ['POST', 'merges', { sources: ['start'] }],
      ['POST', 'compactions', { summary: 's', keepTokens: 0 }],
      ['POST', 'effects', { kind: 'send' }],
      ['POST', 'restore/main', {}],
      ['PATCH', 'branches/main', { archived: true }],
    ];
    expect((await session.refusal('POST', 'import', [user('Mail Bob'), user('x')])).code).toBe(
      'fence_required',
    );
    await session.keyed('k').append([assistant('b')]);
    for (const [method, path, body] of writes) {
      expect([path, (await session.refusal(method, path, body)).code]).toEqual([
        path,
        'fence_required',
      ]);
      await session.call(method, path, { ...body, ifEpoch: (await session.get('')).epoch });
    }
  });

  test('has to fence on a server that says so, except to create a session', async () => {
    const session = (await deployment.serve({ REQUIRE_FENCE: true })).api.session();
    await session.append([user('a')]);
    expect((await session.refusal('POST', 'messages', { messages: [user('b')] })).status).toBe(428);
    await session.call('PUT', '', { policy: { requireFence: false } });
    await session.append([user('b')]);
  });
});

testOnce('the command tells the operator what a restore has not undone', async () => {
  const session = await started();
  const options = { settings: { URL: servers[0].url, SESSION: session.key, ACTOR: 'ada' } };
  const run = (line) => deployment.succeed(line, options);
  await run('state {"grants":["shell"]}');
  await run('state {"grants":null}');
  const { id } = JSON.parse(
    await run('effect queue send --needs-approval --payload {"to":"bob\\u001b[2J"} --json'),
  );
  for (const verb of ['approve', 'claim', 'complete']) await run(`effect ${verb} ${id}`);
  const queued = await session.queue();

  const lines = (await run('checkpoint restore e2')).split('\n');
  expect(lines.slice(1, 6)).toEqual([
    'Cancelled 1 effect that nobody had claimed:',
    `  ${queued} send (cancelled)`,
    'Not undone: 1 effect already carried out:',
    expect.stringMatching(/^ {2}fx\d+ send \(completed, by ada at .*\) \{"to":"bob\\u001b\[2J"\}$/),
    expect.stringContaining('hold again: "shell"'),
  ]);
  expect(await deployment.run(['effect', 'claim', queued], options)).toMatchObject({
    code: 4,
    stderr: expect.stringContaining('"ada" rewound its branch'),
  });
  expect(await run('resume start --yes')).toContain('Not undone: 1 effect');
  expect(await run('effect list --status completed')).toMatch(
    /^EFFECT.*\nfx\d+ +completed +send.*\n$/,
  );
});
