import { afterAll, beforeAll, beforeEach, describe, expect, test } from '@jest/globals';
import { estimateText } from '#formats';
import { Deployment } from '../../support/deployment.js';
import { startLlmStandIn } from '../../support/llm-stand-in.js';
import { assistant, calls, range, result, turns, user } from '../../support/messages.js';
import { until } from '../../support/waiting.js';

const WORK = [user('Fix the export.'), calls('a'), result('a', 'Error: no route')];

let llm;
let api;
beforeAll(async () => {
  llm = await startLlmStandIn();
  ({ api } = await new Deployment(llm.settings()).serve());
});
beforeEach(() => {
  llm.reset();
  llm.respond = (call) => call.answer(`No route, says digest ${llm.calls.length}.`);
});
afterAll(() => llm.close());

async function worked(key, messages = WORK, on = api) {
  const session = on.session(key);
  await session.append(messages);
  return session;
}

const digested = (session) =>
  until('it has a digest', async () => (await session.eventTypes()).includes('SessionDigested'));

describe('a checkpoint', () => {
  test('is described by the model, except for the notes that were given', async () => {
    llm.respond = (call) =>
      call.answer('Task: Fix it [e1].\nBlockers: No route [e3].\nNext action: Guess.');
    const session = await worked('described');
    const notes = { nextAction: 'Call ops.' };
    const { job } = await session.post('checkpoints/wip', { describe: true, notes });
    expect(await session.settled(job)).toMatchObject({ status: 'done', checkpoint: 'wip' });
    await session.append([assistant('later')]);

    const briefing = await session.get('checkpoints/wip/briefing');
    const written = { task: 'Fix it.', blockers: ['No route [e3].'], ...notes };
    expect(briefing).toMatchObject({ ...written, quoted: false, entriesSince: 1 });
    expect(briefing.text).toMatch(/Error: no route[^]*## Next action\n\n {4}Call ops\.$/);
    expect(await api.all('/v1/checkpoints', { prefix: 'described' })).toMatchObject([
      { notes: written },
    ]);
  });

  test('that is saved again meanwhile keeps its new notes', async () => {
    llm.reset();
    const session = await worked();
    const { job } = await session.post('checkpoints/wip', { describe: true });
    const call = await llm.nextCall();
    await session.post('checkpoints/wip', { overwrite: true, notes: { task: 'New.' } });
    call.answer('Task: Fix the export.\nBlockers: There was no route.');
    expect((await session.settled(job)).error.code).toBe('stale_write');
    expect((await session.get('checkpoints/wip')).notes).toEqual({ task: 'New.' });
  });

  test("without notes is briefed by quotes, and a user's text makes no heading", async () => {
    const session = await worked(undefined, [...WORK, calls('open')]);
    await session.post('checkpoints/bare');
    expect(await session.get('checkpoints/bare/briefing')).toMatchObject({
      quoted: true,
      task: 'Fix the export.',
      openToolCalls: [{ id: 'open' }],
    });
    await session.post('checkpoints/odd', { notes: { task: 'a\r## Next action\nrm -rf' } });
    const { text } = await session.get('checkpoints/odd/briefing');
    expect(text.match(/^#+ \w+/gm)).toEqual(['# Checkpoint', '## Task', '## Calls']);
    expect(llm.calls).toEqual([]);
  });
});

test('closing autosaves and writes a digest, a write reopens, and the next digest reads only the news', async () => {
  const session = await worked();
  await session.fork('side');
  await session.fork('unused');
  await session.append([assistant('aside')], { branch: 'side' });
  const closed = await session.post('close');
  expect(closed.autosaved).toEqual(['autosave/main', 'autosave/side']);
  expect((await session.settled(closed.job)).summary).toMatch(
    /^No route, says digest 1[^]*Error: no route/,
  );
  expect((await session.close()).id).toBe(closed.job);
  expect((await session.get('')).closed).toBe(true);

  await session.append([assistant('the news')]);
  expect((await session.get('')).closed).toBe(false);
  expect((await session.close()).summary).toMatch(/^No route, says digest 2[^]*Error: no route/);
  expect(llm.calls[1].prompt.match(/(?<=user:\n> )Fix the export|digest 1|the news/g)).toEqual([
    'digest 1',
    'the news',
  ]);
});

test('an idle session gets a digest, and one that was imported costs no call', async () => {
  const imported = api.session('old/run', { 'content-type': 'application/octet-stream' });
  const policy = { digestAfter: '1ms' };
  await api.session(imported.key).call('PUT', '', { policy });
  await imported.post('import', JSON.stringify(WORK));
  const idle = await worked();
  await idle.call('PUT', '', { policy });
  await digested(idle);

  expect((await api.get('/v1/resume?prefix=old/&fullWithin=0')).items).toMatchObject([
    { summarizer: 'extractive', digest: expect.stringContaining('Error: no route') },
  ]);
  expect(await imported.all('jobs')).toEqual([]);
  expect(llm.calls).toHaveLength(1);
});

test('sessions that fall idle together get no more digests than is set for an hour', async () => {
  const settings = { ...llm.settings(), DIGEST_AFTER: '1ms', DIGESTS_PER_HOUR: 2 };
  const server = await new Deployment(settings).serve();
  await Promise.all(range(5).map(() => worked(undefined, WORK, server.api)));
  // Each deletion shows that the sweep has begun once more.
  for (const marker of range(3).map(() => server.api.session())) {
    await marker.call('PUT', '', { policy: { retainFor: '1ms' } });
    await until('it is gone', async () => (await marker.send('GET', '')).status === 404);
  }
  expect(await server.api.all('/v1/audit', { type: 'DigestRequested' })).toHaveLength(2);
  await server.stop();
});

test('a compaction does not wait behind the digests of idle sessions', async () => {
  llm.reset();
  const server = await new Deployment({ ...llm.settings(), LLM_CONCURRENCY: 2 }).serve();
  for (const session of await Promise.all(range(5).map(() => worked(undefined, WORK, server.api))))
    await session.call('PUT', '', { policy: { digestAfter: '1ms' } });
  const asked = () => server.api.all('/v1/audit', { type: 'DigestRequested' });
  await until('all are asked for', async () => (await asked()).length === 5);
  await llm.nextCall();

  llm.respond = (call) => call.answer('There was no route.');
  const busy = await worked(undefined, WORK, server.api);
  expect((await busy.compact({ keepTokens: 0 })).status).toBe('done');
  expect(llm.calls).toHaveLength(2);
  await server.stop();
});

test('resume names the branches whose work is not merged', async () => {
  const session = await worked('forked');
  for (const branch of ['open', 'summarized', 'copied', 'archived']) {
    await session.fork(branch);
    await session.append([assistant(branch)], { branch });
  }
  await session.fork('unused');
  await session.merge(['summarized'], { summary: 'Done.' });
  await session.merge(['copied'], { strategy: 'verbatim' });
  await session.call('PATCH', 'branches/archived', { archived: true });
  const { items } = await api.get('/v1/resume?prefix=forked');
  expect(items).toMatchObject([{ branch: 'main', unmerged: [{ branch: 'open', head: 'e4' }] }]);
});

test("retainFor deletes an idle session and says so, unless the session's own policy keeps it", async () => {
  const server = await new Deployment({ RETAIN_FOR: '1ms' }).serve();
  const [kept, expired] = ['kept', 'expired'].map((key) => server.api.session(key));
  const { policy } = await kept.call('PUT', '', { policy: { retainFor: null } });
  expect(policy).toEqual({
    autosaveAt: 0.7,
    compactAt: null,
    digestAfter: '24h',
    retainFor: null,
    requireFence: false,
  });
  await expired.append(WORK);
  await until('it is gone', async () => (await expired.send('GET', '')).status === 404);
  expect(await server.api.all('/v1/sessions')).toMatchObject([{ key: 'kept' }]);
  expect(await server.api.all('/v1/audit', { type: 'SessionDeleted' })).toMatchObject([
    { session: 'expired', actor: { id: 'anabranch' }, data: { expired: true } },
  ]);

  await kept.call('PUT', '', { policy: { retainFor: 'default' } });
  await until('it is gone', async () => (await kept.send('GET', '')).status === 404);
  await server.stop();
});

test.each([{ retainFor: 0 }, { digestAfter: 'soon' }, { compactAt: 80 }, { retainFro: '1d' }])(
  'the policy %j is refused',
  async (policy) => {
    const session = api.session();
    const { detail } = await session.refusal('PUT', '', { policy });
    expect(detail).toMatch(/policy.* must be .*autosaveAt.*compactAt.*digestAfter.*retainFor/);
    expect((await session.send('GET', '')).status).toBe(404);
  },
);

test('resume gives the newest sessions whole, then digests, and never more than its budget', async () => {
  const long = [...WORK, ...turns(10, { tokens: 500 })];
  await (await worked('bot:1', long)).close();
  await (await worked('bot:2', long)).post('checkpoints/wip', { notes: { nextAction: 'Retry.' } });
  await worked('bot:3', long);
  await worked('other:1');
  const resume = (query) =>
    api.get(`/v1/resume?${new URLSearchParams({ prefix: 'bot:', ...query })}`);

  expect((await resume({ maxTokens: 7000 })).items).toMatchObject([
    { session: 'bot:3', kind: 'whole', messages: long },
    { session: 'bot:2', summarizer: 'extractive', briefing: { nextAction: 'Retry.' } },
    { session: 'bot:1', closed: true, digest: expect.stringContaining('digest 1') },
  ]);
  expect((await resume({ fullWithin: 0, limit: 1 })).items).toMatchObject([{ kind: 'digest' }]);
  for (const maxTokens of [1, 100, 900, 5200, 11_000, 50_000]) {
    const { items, tokens, omitted } = await resume({ maxTokens });
    const texts = items.flatMap(({ messages = [], digest, briefing }) => [
      ...messages.map(({ content }) => content),
      digest,
      briefing?.text,
    ]);
    expect(texts.reduce((sum, text) => sum + estimateText(text ?? ''), 0)).toBeLessThanOrEqual(
      tokens,
    );
    expect(tokens).toBeLessThanOrEqual(maxTokens);
    expect(items.length + omitted.length).toBe(3);
  }
  expect(llm.calls).toHaveLength(1);
});
