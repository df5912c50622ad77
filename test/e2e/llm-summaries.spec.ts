import { afterAll, beforeAll, describe, expect, test } from '@jest/globals';
import { Deployment } from '../support/deployment.js';
import { startLlmStandIn } from '../support/llm-stand-in.js';
import { assistant, calls, result, user } from '../support/messages.js';
import { until } from '../support/waiting.js';

let llm;
beforeAll(async () => (llm = await startLlmStandIn()));
afterAll(() => llm.close());

async function requested(api, fields = {}) {
  const session = api.session();
  await session.append([user('shared start')]);
  await session.fork('side');
  await session.append([calls('a'), result('a', 'exit 7: no route')], { branch: 'side' });
  const { id } = await session.post('merges', { sources: ['side'], ...fields });
  const ended = (on = api) => session.on(on).get(`jobs/${id}`, { wait: 90 });
  return { session, id, ended };
}

describe.each([
  ['openai-compatible', '/v1/chat/completions', { authorization: 'Bearer dummy-key' }],
  ['anthropic', '/v1/messages', { 'x-api-key': 'dummy-key' }],
])('with a stand-in for an %s model', (provider, path, credentials) => {
  let server;
  beforeAll(async () => (server = await new Deployment(llm.settings(provider)).serve()));
  afterAll(() => server.end('SIGTERM'));

  test('the model reads what is new, tool results included, and its text lands', async () => {
    const { session, ended } = await requested(server.api, { instructions: 'Mind the ports.' });
    const call = await llm.nextCall();
    expect(call).toMatchObject({ path, headers: credentials, body: { model: 'stand-in' } });
    const prompt = JSON.stringify(call.body.messages);
    expect(prompt).toContain('exit 7: no route');
    expect(prompt).toContain('Mind the ports.');
    expect(prompt).not.toContain('shared start');

    await session.append([assistant('meanwhile')]);
    call.answer('I found no route.');
    expect(await ended()).toMatchObject({ status: 'done', summarizer: `${provider}/stand-in` });
    expect(await session.contents()).toEqual([
      'shared start',
      'meanwhile',
      expect.any(String),
      'I found no route.',
    ]);
  });

  test.each([
    [
      'is refused',
      (call) => call.fail(401, 'dummy-key cannot read: no route'),
      'ANABRANCH_LLM_API_KEY',
    ],
    ['is empty', (call) => call.answer(' '), 'empty'],
    ['is cut off', (call) => call.answer('I fou', { cutOff: true }), 'cut off'],
  ])('an answer that %s fails the job, and nothing replaces it', async (_, respond, advice) => {
    const { session, ended } = await requested(server.api);
    respond(await llm.nextCall());
    const job = await ended();
    expect(job).toMatchObject({ status: 'failed', summary: null, head: 'e1' });
    expect(job.error.detail).toContain(advice);
    expect(JSON.stringify(await session.all('log'))).not.toMatch(/dummy-key|no route/);
    expect(job.error.detail).not.toContain('dummy-key');
    expect(JSON.stringify(server.output)).not.toMatch(/dummy-key|no route/);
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
});

describe('a job outlives its worker', () => {
  const landings = async (session) =>
    (await session.eventTypes()).filter((type) => type === 'BranchMerged');

  test('that is killed', async () => {
    const deployment = new Deployment({ ...llm.settings(), JOB_LEASE_SECONDS: 1 });
    const first = await deployment.serve();
    const { session, ended } = await requested(first.api);
    await llm.nextCall();
    await first.end('SIGKILL');

    const second = await deployment.serve({ JOB_LEASE_SECONDS: 60 });
    (await llm.nextCall()).answer('The second try.');
    expect(await ended(second.api)).toMatchObject({ summary: 'The second try.', attempts: 2 });
    expect(await landings(session.on(second.api))).toHaveLength(1);
    await second.end('SIGTERM');
  });

  test('that is stopped, which hands it back without waiting for the lease', async () => {
    const deployment = new Deployment({ ...llm.settings(), JOB_LEASE_SECONDS: 3600 });
    const first = await deployment.serve();
    const { ended } = await requested(first.api);
    await llm.nextCall();
    expect(await first.end('SIGTERM')).toBe(0);

    const second = await deployment.serve();
    (await llm.nextCall()).answer('Taken over.');
    expect(await ended(second.api)).toMatchObject({ status: 'done', summary: 'Taken over.' });
    await second.end('SIGTERM');
  });

  test('that is frozen, and whose late answer is then refused', async () => {
    const deployment = new Deployment(llm.settings());
    const first = await deployment.serve({ JOB_LEASE_SECONDS: 6 });
    const { session, ended } = await requested(first.api);
    const late = await llm.nextCall();
    first.child.kill('SIGSTOP');

    const second = await deployment.serve({ JOB_LEASE_SECONDS: 60 });
    const current = await llm.nextCall();
    late.answer('Too late.');
    first.child.kill('SIGCONT');
    await until('it serves again', () => first.api.get('/health'));
    await first.end('SIGTERM');
    current.answer('In time.');
    expect(await ended(second.api)).toMatchObject({ status: 'done', summary: 'In time.' });
    expect(await landings(session.on(second.api))).toHaveLength(1);
    await second.end('SIGTERM');
  });
});

test.each([
  [{ LLM_MODEL: 'm' }, 'ANABRANCH_LLM_PROVIDER'],
  [{ LLM_PROVIDER: 'anthropic', LLM_MODEL: 'm' }, 'ANABRANCH_LLM_API_KEY'],
  [{ LLM_PROVIDER: 'openai-compatible', LLM_MODEL: 'm' }, 'ANABRANCH_LLM_BASE_URL'],
])('half a configuration, %j, stops the server from starting', async (settings, named) => {
  const { code, stderr } = await new Deployment(settings).run(['serve', '--port', '0']);
  expect(code).toBe(2);
  expect(stderr).toContain(named);
});
