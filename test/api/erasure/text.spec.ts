import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, describe, expect, test } from '@jest/globals';
import { linesOf, sha256 } from '../../support/bundles.js';
import { Deployment } from '../../support/deployment.js';
import { claude, jsonLines } from '../../support/log-lines.js';
import { assistant, call, range, result, user } from '../../support/messages.js';
import { readsWith } from '../../support/erasure.js';

const SECRET = 'sk-live-4f9a7c2e81';

let api;
beforeAll(async () => {
  ({ api } = await new Deployment({ DIGEST_AFTER: 'off' }).serve());
});

/** A session with the secret on a branch that was merged, checkpointed and closed, and one branch that never had it. */
async function leakySession() {
  const session = api.session();
  await session.call('PUT', '', {
    title: `Rotate ${SECRET}`,
    labels: { key: SECRET, team: 'ops' },
  });
  await session.append([user('Deploy it.')]);
  await session.fork('clean');
  await session.post('branches', { name: 'idea', title: `Try ${SECRET}` });
  const call = { name: 'sh', arguments: JSON.stringify({ cmd: `curl -u ${SECRET}` }) };
  await session
    .keyed('leak')
    .append(
      [
        user(`The key is ${SECRET}, keep it safe.`),
        { role: 'assistant', tool_calls: [{ id: 'c1', type: 'function', function: call }] },
        { role: 'tool', tool_call_id: 'c1', content: 'ok' },
      ],
      { branch: 'idea', meta: [{ note: SECRET }, null, null] },
    );
  await session.merge(['idea']);
  await session.call('PATCH', 'state', { state: { system: `Use ${SECRET}.`, model: 'm' } });
  await session.post('checkpoints/saved', { notes: { task: `Replace ${SECRET}` } });
  await session.queue({ payload: { token: SECRET, to: 'bob' } });
  await session.close();
  return session;
}

describe('erasing a text', () => {
  test('replaces it everywhere, and leaves the rest', async () => {
    const session = await leakySession();
    const job = await session
      .as('ada')
      .erase({ text: SECRET, reason: `Leaked ${SECRET} by mistake` });

    expect(job).toMatchObject({ kind: 'erase', status: 'done', requestedBy: { id: 'ada' } });
    expect(job.erasure).toMatchObject({ reason: 'Leaked [erased] by mistake', kept: [] });
    expect(job.erasure.branches).toEqual(['idea', 'main']);
    expect(new Set(job.erasure.found.map(({ kind }) => kind))).toEqual(
      new Set(['title', 'message', 'meta', 'summary', 'state', 'notes', 'effect', 'digest']),
    );
    expect(job.erasure.unreachable.join()).toContain('transcript');
    expect(await readsWith(session, SECRET)).toEqual([]);

    const { messages } = await session.get('context', { ref: 'idea' });
    expect(messages[1]).toEqual(user('The key is [erased], keep it safe.'));
    expect(JSON.parse(messages[2].tool_calls[0].function.arguments)).toEqual({
      cmd: 'curl -u [erased]',
    });
    expect((await session.get('context')).state).toEqual({ system: 'Use [erased].', model: 'm' });
    expect(await session.get('')).toMatchObject({
      title: 'Rotate [erased]',
      labels: { key: '[erased]', team: 'ops' },
    });
    expect(await session.all('branches')).toContainEqual(
      expect.objectContaining({ title: 'Try [erased]' }),
    );
    expect(await api.all('/v1/checkpoints', { prefix: session.key })).toContainEqual(
      expect.objectContaining({ notes: { task: 'Replace [erased]' } }),
    );
  });

  test('a preview finds the same, and stores nothing', async () => {
    const session = await leakySession();
    const before = await session.get('verify');
    const preview = await session.post('erasures', { text: SECRET, preview: true });
    expect(await session.get('verify')).toEqual(before);
    expect(preview).toMatchObject({ preview: true, status: 'done', revision: before.revision });
    expect(preview.erasure).toEqual((await session.erase({ text: SECRET })).erasure);
    expect(await session.erase({ text: SECRET })).toMatchObject({ nothingNew: true });
  });

  test('keeps every hash, and no digest confirms a guess', async () => {
    const session = await leakySession();
    const before = linesOf(await session.file({ format: 'anabranch' }));
    await session.keyed('erasure').erase({ text: SECRET });
    const file = await session.file({ format: 'anabranch' });
    const after = linesOf(file);

    const chainOf = (lines) =>
      lines.slice(1, before.length).map(({ hash, envelope }) => [hash, envelope]);
    expect(chainOf(after)).toEqual(chainOf(before));
    expect(await session.get('verify')).toMatchObject({ ok: true, hash: after[0].hash });
    for (const { bodies = [], salts = [], annex = '', digest } of before) {
      for (const [at, body] of bodies.entries()) {
        if (!body.includes(SECRET)) continue;
        expect(file.includes(sha256(body)) || file.includes(salts[at])).toBe(false);
        if (digest) expect(file.includes(digest)).toBe(false);
      }
      if (annex.includes(SECRET)) expect(file.includes(JSON.parse(annex).salt)).toBe(false);
    }

    const other = api.session();
    await other.append([user('Nothing here.')]);
    await other.keyed('erasure').erase({ text: 'another text' });
    const digestIn = (lines) => lines.findLast(({ digest }) => digest).digest;
    expect(digestIn(after)).toBe(digestIn(linesOf(await other.file({ format: 'anabranch' }))));
  });

  test('starts a new epoch only on the branches that hold it, and cancels nothing', async () => {
    const session = await leakySession();
    const [main, clean] = [
      await session.get('context'),
      await session.get('context', { ref: 'clean' }),
    ];
    await session.erase({ text: SECRET });

    await session.append([user('Go on.')], { branch: 'clean', ifVersion: clean.version });
    const stale = await session.refusal('POST', 'messages', {
      messages: [user(SECRET)],
      ifEpoch: main.epoch,
    });
    expect(stale).toMatchObject({ code: 'stale_write', head: main.head });
    const [effect] = await session.all('effects');
    expect(await session.post(`effects/${effect.id}/claim`)).toMatchObject({
      payload: { token: '[erased]', to: 'bob' },
    });
  });

  test('a second text can be erased from what the first erasure left', async () => {
    const session = api.session();
    await session.append([user('first-secret and second-secret and more')]);
    await session.erase({ text: 'first-secret', reason: 'It is like second-secret.' });
    await session.erase({ text: 'second-secret' });
    expect(await session.contents()).toEqual(['[erased] and [erased] and more']);
    expect(await readsWith(session, 'first-secret', 'second-secret')).toEqual([]);
    expect((await session.get('verify')).ok).toBe(true);
  });

  test("erasures at the same time do not bring back each other's texts", async () => {
    const session = api.session();
    const texts = range(5).map((at) => `secret-${at}-x`);
    await session.append(range(50).map(() => user(texts.join(' '))));
    await Promise.all(texts.map((text) => session.erase({ text })));
    expect(new Set(await session.contents())).toEqual(
      new Set([texts.map(() => '[erased]').join(' ')]),
    );
  });

  test('more than fits in one event is erased in parts', async () => {
    const session = api.session();
    for (const at of range(4))
      await session.append([user(`${at} ${SECRET} `.padEnd(12_000_000, '.'))]);
    const job = await session.erase({ text: SECRET });
    expect(job.erasure.count).toBe(4);
    expect((await session.eventTypes()).filter((type) => type === 'BodiesErased')).toHaveLength(2);
    expect((await session.contents()).map((text) => text.slice(0, 10))).toEqual(
      range(4).map((at) => `${at} [erased]`),
    );
    expect((await session.get('verify')).ok).toBe(true);
  });

  test('the pieces of it that a summary or a title quotes go too, and a similar text stays', async () => {
    const random = (seed, lines) => range(lines).map((at) => sha256(`${seed} ${at}`));
    const [key, similar] = ['a', 'b'].map((seed) => `sk-project-live-${random(seed, 12).join('')}`);
    const block = ['BEGIN', ...random('c', 3), 'END'].join('\n');
    const session = api.session();
    await session.post(
      'import',
      jsonLines([claude.user('u1', null, { content: `Use ${key} now.` })]),
    );
    await session.append(
      [
        user(`The certificate must stay: ${block}`),
        call('c', 'bash', { command: `login ${key}` }),
        result('c'),
      ],
      { format: 'openai-chat' },
    );
    await session.post('checkpoints/kept', { notes: { task: `Keep ${similar}` } });
    expect((await session.close()).summary).toContain('…');

    for (const text of [key, block]) await session.erase({ text });
    expect(await readsWith(session, key.slice(16, 28), key.slice(-12), ...random('c', 3))).toEqual(
      [],
    );
    expect((await session.get('checkpoints/kept')).notes).toEqual({ task: `Keep ${similar}` });
  });

  test('a sentence of it that a summary quotes goes too', async () => {
    const text =
      'I live in Oslo now. Never tell anyone that my diagnosis is gout. It began in May.';
    const session = api.session();
    await session.append([user(text)]);
    await session.compact({
      keepTokens: 0,
      summary: '… Never tell anyone that my diagnosis is gout. …',
    });
    await session.erase({ text });
    expect(await readsWith(session, 'gout')).toEqual([]);
  });

  test('erasing a title neither reopens the session nor counts as activity', async () => {
    const session = await leakySession();
    const { activeAt } = await session.get('');
    await session.erase({ text: SECRET });
    expect(await session.get('')).toMatchObject({ closed: true, activeAt });
  });

  test("two of a state's keys stay apart, though they are erased one after the other", async () => {
    const session = api.session();
    const names = ['ada@example.com', 'bob@example.com'];
    for (const name of names)
      await session.call('PATCH', 'state', { state: { data: { [name]: name[0] } } });
    for (const text of names) await session.erase({ text });
    expect((await session.get('context')).state.data).toEqual({
      '[erased]': 'a',
      '[erased 2]': 'b',
    });
  });

  test('importing a request again brings back neither its message nor its system prompt, but adds another', async () => {
    const session = api.session();
    const importing = (first) =>
      session.post(
        'import?format=anthropic',
        JSON.stringify({ system: `Use ${SECRET}.`, messages: [user(first), assistant('Done.')] }),
      );
    await importing(`Deploy with ${SECRET}.`);
    await session.erase({ text: SECRET });
    expect((await importing(`Deploy with ${SECRET}.`)).report).toMatchObject({
      added: 0,
      stateChanged: false,
    });
    expect(await readsWith(session, SECRET)).toEqual([]);
    const { branch } = await importing('What is the capital of France?');
    expect(await session.contents(branch)).toEqual(['What is the capital of France?', 'Done.']);
  });

  test('a long session is read by several callers at once, during the erasure and after a restart', async () => {
    const deployment = new Deployment();
    const first = await deployment.serve();
    const session = first.api.session();
    await session.append([user('An earlier session with this key.')]);
    await session.call('DELETE', '');
    for (const at of range(3)) await session.append(range(1000).map(() => user(`${at} ${SECRET}`)));
    const readAll = (one) => Promise.all(range(3).map(async () => (await one.contents()).at(-1)));
    const { id } = await session.post('erasures', { text: SECRET });
    await Promise.all([readAll(session), session.settled(id), readAll(session)]);
    await first.stop();
    rmSync(join(deployment.folder, 'snapshots.db'));
    expect(await readAll(session.on((await deployment.serve()).api))).toEqual(
      range(3).map(() => '2 [erased]'),
    );
  });

  test('names and ids that hold it are reported, and not changed', async () => {
    const session = api.session();
    await session.append([user(SECRET)], { meta: [{ id: `m-${SECRET}` }] });
    await session.fork(SECRET);
    await session.append([assistant('Noted.')], { branch: SECRET });
    expect((await session.erase({ text: SECRET })).erasure.kept).toEqual([
      { revision: 1, field: 'data.messages.id' },
      { revision: 2, field: 'data.branch' },
    ]);
  });

  test('a retry gets the same job, and the same key with another text is refused', async () => {
    const session = api.session();
    const append = () => session.keyed('append').append([user(`${SECRET} and another-one`)]);
    const appended = await append();
    const { id } = await session.keyed('k').erase({ text: SECRET });
    expect((await session.keyed('k').post('erasures', { text: SECRET })).id).toBe(id);
    expect(
      await session.keyed('k').refusal('POST', 'erasures', { text: 'another-one' }),
    ).toMatchObject({
      code: 'idempotency_mismatch',
    });
    expect(await append()).toEqual(appended);
    expect(await session.contents()).toEqual(['[erased] and another-one']);
  });

  test('no refusal repeats the text', async () => {
    const session = api.session();
    await session.append([user(SECRET)]);
    const bodies = [
      {},
      { text: SECRET, entries: ['e1'] },
      { text: [SECRET] },
      { text: SECRET, preview: null },
      { text: SECRET.repeat(10_000) },
      `{"text": ${SECRET}}`,
      `{"text": "${SECRET}" x}`,
      `{"text": "${SECRET}\n"}`,
      `{"text": "${SECRET}`,
    ];
    for (const body of bodies) {
      const refusal = await session.refusal('POST', 'erasures', body);
      expect([refusal.code, JSON.stringify(refusal).includes('sk-')]).toEqual([
        'invalid_request',
        false,
      ]);
    }
    expect(await session.contents()).toEqual([SECRET]);
  });
});
