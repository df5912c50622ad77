import { beforeAll, describe, expect, test } from '@jest/globals';
import { Deployment } from '../../support/deployment.js';
import {
  assistant,
  calls,
  range,
  result,
  toolResult,
  toolUse,
  turns,
  user,
} from '../../support/messages.js';
import { refusalOf } from '../../support/providers/provider-rules.js';

let api;
beforeAll(async () => ({ api } = await new Deployment().serve()));

const OPENING = 'Sum up our conversation so far.';
const CLOSING = 'Continue from there.';
const system = { role: 'system', content: 'Be brief.' };

async function sessionWith(messages, fields) {
  const session = api.session();
  await session.append(messages, fields);
  return session;
}

async function expectAccepted(session, provider = 'openai-compatible') {
  const context = await session.get('context');
  expect(refusalOf(provider, context)).toBeUndefined();
  return context.messages;
}

test('the context shrinks to the system prompt, a summary and a tail, and a restore brings it back', async () => {
  const work = [user('Fix it.'), calls('a'), result('a', 'Error: no route')];
  const session = await sessionWith([system, ...work, ...turns(41, { tokens: 500 })]);
  const whole = await session.texts();
  const job = await session.compact();
  expect(job).toMatchObject({ kind: 'compaction', status: 'done', before: 'e45', through: 'e35' });
  expect(job.tokensAfter).toBeLessThan(job.tokensBefore / 2);
  expect(job.summary).toContain('Error: no route');

  const compacted = await session.texts();
  expect((await session.contents()).slice(0, 4)).toEqual([
    'Be brief.',
    OPENING,
    job.summary,
    CLOSING,
  ]);
  expect(compacted.slice(4)).toEqual(whole.slice(35));
  expect((await session.get('context')).tokens).toBe(job.tokensAfter);
  expect((await session.get('messages')).messages).toHaveLength(45);

  await session.restore(job.before);
  expect(await session.texts()).toEqual(whole);
  await session.restore(job.entries[0]);
  expect(await session.texts()).toEqual(compacted);
});

test('a dead end outlives three compactions and a merge, and each adds one summary', async () => {
  const session = await sessionWith([user('Go.'), calls('a'), result('a', 'Error: no route')]);
  for (const round of range(3)) {
    await session.append(turns(20, { from: round * 20, tokens: 1000 }));
    const job = await session.compact({ keepTokens: 0 });
    expect(job.summary.match(/Error: no route/g)).toHaveLength(1);
    expect(await session.contents()).toEqual([OPENING, job.summary, CLOSING]);
    const { bodies } = (await session.all('log')).at(-1);
    expect(bodies.reduce((sum, { bytes }) => sum + bytes, 0)).toBeLessThan(25_000);
  }
  await session.fork('fresh', 'e0');
  const merge = await session.merge(['main'], { branch: 'fresh' });
  expect(merge.covers).toHaveLength(63);
  expect(merge.summary.match(/Error: no route/g)).toHaveLength(1);
});

describe('calls and results', () => {
  test('a compaction made between a call and its result is not shown there by a later one', async () => {
    const session = await sessionWith([user('a'), calls('A')]);
    await session.compact({ summary: 'first' });
    await session.append([result('A'), user('b')]);
    await session.compact({ summary: 'second', keepFrom: 'e2' });
    const messages = await expectAccepted(session);
    expect(messages.map(({ content }) => content)).toEqual([
      ...[OPENING, 'second', CLOSING],
      ...[null, 'ok', 'b'],
    ]);
  });

  test.each([
    ['openai-chat', 'openai-compatible', [calls('A', 'B'), result('A'), result('B')]],
    ['anthropic', 'anthropic', [toolUse('A'), toolUse('B'), toolResult('A'), toolResult('B')]],
  ])('in %s, a cut inside a batch moves to its edge', async (format, provider, batch) => {
    for (const at of range(batch.length)) {
      const session = await sessionWith([user('a'), ...batch], { format });
      expect((await session.compact({ keepFrom: `e${at + 2}` })).through).toBe('e1');
      expect((await expectAccepted(session, provider)).slice(3)).toEqual(batch);
    }
  });

  test('a result that replaces the turn after a compacted call finds that call again', async () => {
    const session = await sessionWith([user('a'), calls('A'), user('never mind')]);
    const { version } = await session.compact({ summary: 'all', keepFrom: 'e3' });
    await session.append([result('A')], { replaceLast: 1, ifVersion: version });
    expect(await expectAccepted(session)).toEqual([user('a'), calls('A'), result('A')]);
  });

  test('a call that was never answered is there once, and is left out when the talk has gone on', async () => {
    const session = await sessionWith([user('a'), calls('A')]);
    await session.compact();
    expect((await session.compact()).nothingNew).toBe(true);
    await session.append([user('b')]);
    expect((await session.texts()).filter((text) => text.includes('tool_calls'))).toHaveLength(1);
    await session.compact({ keepTokens: 1 });
    expect((await expectAccepted(session)).at(-1)).toEqual(user('b'));
  });
});

test('a signed reply that is kept is the same text, and one that is not leaves no trace', async () => {
  const signed = (mark) =>
    `{"role":"assistant", "content":[{"type":"thinking","thinking":"${mark.repeat(5000)}","signature":"sig-${mark}"},{"type":"text","text":"Yes."}]}`;
  const said = JSON.stringify(user('Well?'));
  const session = api.session();
  await session.appendTexts([said, signed('old'), said, signed('new')], { format: 'anthropic' });
  await session.compact({ keepFrom: 'e3' });
  const texts = await session.texts();
  expect(texts.at(-1)).toBe(signed('new'));
  expect(texts.join()).not.toMatch(/oldold|sig-old/);
});

test('a fork, and an export that is imported, have the same context', async () => {
  const session = await sessionWith([system, ...turns(8)]);
  await session.compact({ keepFrom: 'e6' });
  await session.append([user('after')]);
  const texts = await session.texts();
  await session.fork('twin');
  expect(await session.texts('twin')).toEqual(texts);

  const copy = api.session(undefined, { 'content-type': 'application/octet-stream' });
  await copy.post('import', (await session.send('GET', 'export')).text);
  expect(await copy.texts()).toEqual(texts);
  expect(await session.get('export', { full: true })).toHaveLength(10);
});

test('a reader who asks for what has changed follows compactions and their undoing', async () => {
  const session = await sessionWith([system, ...turns(8)]);
  let held = await session.get('context');
  for (const step of [
    () => session.compact({ keepFrom: 'e6' }),
    () => session.append([user('after')]),
    () => session.compact({ summary: 'again' }),
    () => session.restore('e11'),
    () => session.restore('e4'),
  ]) {
    await step();
    const { keep, messages } = await session.get('context', { since: held.version });
    const followed = [...held.messages.slice(0, keep), ...messages];
    held = await session.get('context');
    expect(followed).toEqual(held.messages);
  }
});

test("a caller's own messages take the place of all that is compacted", async () => {
  const session = await sessionWith([system, ...turns(4)]);
  const own = '{"role":"user", "content":"All so far.","n":1.0}';
  const job = await session.post('compactions', `{"messages":[${own}],"keepFrom":"e5"}`);
  expect(job).toMatchObject({ status: 'done', entries: ['e6'] });
  expect(await session.texts()).toEqual([own, JSON.stringify(assistant('m4'))]);
});

test.each([
  [{ keepTokens: 1, keepFrom: 'e1' }, 'only one'],
  [{ summary: 'a', messages: [user('a')] }, 'only one'],
  [{ summary: ' ' }, 'summary'],
  [{ messages: [result('a')] }, 'no open call'],
  [{ messages: [calls('a')] }, 'no result'],
  [{ messages: [calls('a'), user('b')] }, 'no result'],
  [{ keepFrom: 'e3' }, 'not in the conversation on branch'],
])('%j is refused', async (fields, why) => {
  const session = await sessionWith(turns(3));
  await session.restore('e2');
  expect((await session.refusal('POST', 'compactions', fields)).detail).toContain(why);
});

describe('by compactAt', () => {
  async function limited() {
    const session = api.session();
    await session.call('PUT', '', { policy: { compactAt: 0.8 } });
    await session.call('PATCH', 'state', { state: { contextWindow: 2000 } });
    return session;
  }

  test('an agent that goes on and on stays within its window, and each autosave is in the log', async () => {
    const session = await limited();
    const autosaved = [];
    for (const turn of range(30)) {
      const answer = await session.append([
        ...turns(1, { tokens: 80 }),
        calls(`${turn}`),
        result(`${turn}`, turn === 0 ? 'Error: no route' : 'fine '.repeat(80)),
      ]);
      if (answer.autosaved.length > 0) autosaved.push(answer.head);
      if (answer.compaction) {
        const job = await session.settled(answer.compaction);
        expect(job).toMatchObject({ status: 'done', automatic: true });
      }
      expect((await session.get('context')).tokens).toBeLessThan(1600);
      await expectAccepted(session);
    }
    expect((await session.contents())[1]).toContain('Error: no route');
    expect(autosaved.length).toBeGreaterThan(2);
    const saves = await session.all('log', { type: 'CheckpointSaved' });
    expect(saves.map(({ data }) => data.entry)).toEqual(autosaved);
    expect(await session.all('checkpoints')).toMatchObject([
      { name: 'autosave/main', entry: autosaved.at(-1) },
    ]);
  });

  test('a tail that is too large by itself is reported once', async () => {
    const session = await limited();
    for (const from of range(10)) await session.append(turns(1, { from, tokens: 1700 }));
    expect(await session.all('jobs')).toMatchObject([{ error: { code: 'no_progress' } }]);
  });
});
