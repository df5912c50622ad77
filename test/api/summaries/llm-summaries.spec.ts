import { afterAll, beforeAll, beforeEach, describe, expect, test } from '@jest/globals';
import { Anabranch } from '#client';
import { estimateText } from '#formats';
import { Deployment } from '../../support/deployment.js';
import { describeOnce, testOnce } from '../../support/jest/once.js';
import { PROVIDERS, startLlmStandIn } from '../../support/llm-stand-in.js';
import { assistant, calls, range, result, turns, user } from '../../support/messages.js';
import { until } from '../../support/waiting.js';

let llm;
beforeAll(async () => (llm = await startLlmStandIn()));
beforeEach(() => llm.reset());
afterAll(() => llm.close());

const FOUND = 'I found no route.';

async function forked(api) {
  const session = api.session();
  await session.append([user('shared start')]);
  await session.fork('side');
  await session.append([calls('a'), result('a', 'exit code 7: no route')], { branch: 'side' });
  return session;
}

async function requested(api, fields = {}) {
  const session = await forked(api);
  const { id } = await session.post('merges', { sources: ['side'], ...fields });
  return { session, id, ended: () => session.settled(id) };
}

describeOnce.each(PROVIDERS)('with a stand-in for an %s model', (provider) => {
  let server;
  beforeAll(async () => (server = await new Deployment(llm.settings(provider)).spawnServer()));
  afterAll(() => server.end('SIGTERM'));

  test('the model reads what is new, tool results included, and its text lands with the ledger', async () => {
    const { session, ended } = await requested(server.api, { instructions: 'Mind the ports.' });
    const call = await llm.nextCall();
    expect(call.prompt).toContain('exit code 7: no route');
    expect(call.prompt).toContain('Mind the ports.');
    expect(call.prompt).toMatch(/Background[^]*shared start[^]*The record starts here/);

    await session.append([assistant('meanwhile')]);
    const answer = 'I found no route [e3] from the start [e1].';
    call.answer(answer);
    const job = await ended();
    const { summary } = job;
    expect(summary).toMatch(/^I found no route \[e3\] from the start\.\n\n[^]*run a[^]*no route/);
    expect(job).toMatchObject({
      status: 'done',
      summarizer: `${provider}/stand-in`,
      model: 'stand-in',
      usage: { calls: 1, outputTokens: estimateText(answer) },
      tokensBefore: 25,
      tokensAfter: estimateText(summary),
      droppedCitations: ['e1'],
      checks: { rejected: [], removedClaims: 0 },
    });
    expect(await session.contents()).toEqual([
      'shared start',
      'meanwhile',
      expect.any(String),
      summary,
    ]);
  });

  test.each([
    [
      'is refused',
      (call) => call.fail(401, 'dummy-key cannot read: no route'),
      'ANABRANCH_LLM_API_KEY',
    ],
    ['is empty', (call) => call.answer(' '), 'empty'],
    ['is a refusal', (call) => call.answer('Sorry, I cannot assist with this.'), 'refusal'],
    ['is an echo', (call) => call.answer(call.prompt), 'echo'],
    ['is cut off', (call) => call.answer('I fou', { cutOff: true }), 'cut off'],
  ])('an answer that %s fails a merge or a compaction, and moves nothing', async (...args) => {
    const [, respond, advice] = args;
    llm.respond = respond;
    const session = await forked(server.api);
    for (const [job, head] of [
      [await session.merge(['side']), 'e1'],
      [await session.compact({ branch: 'side', keepTokens: 0 }), 'e3'],
    ]) {
      expect(job).toMatchObject({ status: 'failed', summary: null, head });
      expect(job.error.detail).toContain(advice);
      expect(job.error.detail).not.toContain('dummy-key');
    }
    expect(JSON.stringify([await session.all('log'), server.output])).not.toMatch(
      /dummy-key|no route/,
    );
  });

  test.each([
    ['cancelling', (session, id) => session.post(`jobs/${id}/cancel`), { status: 'cancelled' }],
    ['a rewind', (session) => session.restore('e0'), { error: { code: 'stale_write' } }],
  ])('%s ends the job and hangs up on the model', async (_, interrupt, ending) => {
    const { session, id, ended } = await requested(server.api);
    const call = await llm.nextCall();
    await interrupt(session, id);
    await call.closed;
    expect(await ended()).toMatchObject(ending);
  });

  test('a second compaction is given the first summary, and all that the first one kept', async () => {
    llm.respond = (call) => call.answer(`It worked, says summary ${llm.calls.length}.`);
    const session = server.api.session();
    await session.append(turns(6));
    await session.compact({ keepFrom: 'e3' });
    const { entries } = await session.append(turns(2, { from: 7 }));
    await session.compact({ keepFrom: entries[0] });
    expect(llm.calls.map(({ prompt }) => prompt.match(/(?<=^> )m\d|summary \d/gm))).toEqual([
      ['m1', 'm2'],
      ['summary 1', 'm3', 'm4', 'm5', 'm6'],
    ]);
    expect((await session.contents()).slice(1)).toEqual([
      expect.stringContaining('summary 2'),
      'm7',
      'm8',
    ]);
  });

  test('what is appended during a compaction is kept, and its writer is not locked out', async () => {
    const session = server.api.session();
    const { version, epoch } = await session.append(turns(4));
    const compacting = session.compact({ keepTokens: 0 });
    const call = await llm.nextCall();
    const seen = await session.append([user('m5')], { ifVersion: version });
    call.answer('I found m4.');
    const { head, version: now } = await compacting;

    const stale = { messages: [assistant('m6')], ifVersion: seen.version };
    expect(await session.refusal('POST', 'messages', stale)).toMatchObject({
      code: 'stale_write',
      head,
      version: now,
    });
    await session.append([assistant('m6')], { ifEpoch: epoch });
    expect((await session.contents()).slice(1)).toEqual([
      expect.stringContaining('I found m4.'),
      'm5',
      'm6',
    ]);
  });
});

describe('with settings of its own', () => {
  let deployment;
  let server;
  beforeAll(async () => {
    const own = { LLM_CONCURRENCY: 2, LLM_USE_BRANCH_MODEL: true, LLM_CONTEXT_WINDOW: 4000 };
    deployment = new Deployment({ ...llm.settings(), ...own, JOB_LEASE_SECONDS: 3600 });
    server = await deployment.serve();
  });
  afterAll(() => server.stop());

  test("a branch's own model writes its summary, and the configured one the rest", async () => {
    llm.respond = (call) => call.answer(FOUND);
    const session = await forked(server.api);
    expect((await session.merge(['side'], { preview: true })).model).toBe('stand-in');
    await session.call('PATCH', 'state', { branch: 'side', state: { model: 'its-own' } });
    expect((await session.merge(['side'])).model).toBe('its-own');
    expect(llm.calls.map(({ body }) => body.model)).toEqual(['stand-in', 'its-own']);
  });

  test('no more jobs run at once than is set', async () => {
    const jobs = await Promise.all(range(5).map(() => requested(server.api)));
    await until('three wait', async () => (await server.api.metric('jobs_queued')) === 3);
    for (const answered of range(5)) {
      const call = await llm.nextCall();
      expect(llm.calls.length - answered).toBeLessThanOrEqual(2);
      call.answer(FOUND);
    }
    for (const { ended } of jobs) expect((await ended()).status).toBe('done');
  });

  test('cancelling on another instance hangs up on the model', async () => {
    const { session, id } = await requested(server.api);
    const call = await llm.nextCall();
    await deployment.succeed(`job cancel ${id} --session ${session.key}`);
    await call.closed;
    expect((await session.settled(id)).status).toBe('cancelled');
  });

  test('the client and the command line show progress while they wait', async () => {
    const session = await forked(server.api);
    await session.append(turns(4, { tokens: 1000 }), { branch: 'side' });
    const line = ['session', 'merge', 'side', '--summarize', '--preview', '--url', server.url];
    const cli = await deployment.spawn([...line, '--session', session.key]);
    (await llm.nextCall()).answer(FOUND);
    await until('it is shown', () => /Writing the summary .*\d+% read/.test(cli.output.stderr));
    const second = await llm.nextCall();
    llm.respond = (call) => call.answer('All of it found no route.');
    llm.respond(second);
    expect([await cli.ended, cli.output.stdout]).toEqual([0, expect.stringContaining('All of')]);

    llm.reset();
    const main = await new Anabranch({ url: server.url }).session(session.key).open();
    const onProgress = ({ status }) => {
      if (status !== 'running') return;
      llm.respond = (call) => call.answer(FOUND);
      llm.untaken.splice(0).forEach(llm.respond);
    };
    expect((await main.merge(['side'], { onProgress })).summary).toContain(FOUND);
  });
});

testOnce.each([
  [{ LLM_MODEL: 'm' }, 'ANABRANCH_LLM_PROVIDER'],
  [{ LLM_PROVIDER: 'anthropic', LLM_MODEL: 'm' }, 'ANABRANCH_LLM_API_KEY'],
  [{ LLM_PROVIDER: 'openai-compatible', LLM_MODEL: 'm' }, 'ANABRANCH_LLM_BASE_URL'],
  [{ COMPACT_AT: '80' }, 'ANABRANCH_COMPACT_AT'],
  [{ RETAIN_FOR: '0' }, 'ANABRANCH_RETAIN_FOR'],
])('the settings %j stop the server from starting', async (settings, named) => {
  const { code, stderr } = await new Deployment(settings).run(['serve', '--port', '0']);
  expect(code).toBe(2);
  expect(stderr).toContain(named);
});
