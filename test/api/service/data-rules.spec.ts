import { afterAll, beforeAll, beforeEach, expect, test } from '@jest/globals';
import { Deployment } from '../../support/deployment.js';
import { answerAbout, startLlmStandIn } from '../../support/llm-stand-in.js';
import { turns, user } from '../../support/messages.js';
import { until } from '../../support/waiting.js';

let llm, api;
beforeAll(async () => {
  llm = await startLlmStandIn();
  ({ api } = await new Deployment({ ...llm.settings(), ALLOW_DATA_RULES: 'eu, unknown' }).serve());
});
beforeEach(() => {
  llm.reset();
  llm.respond = (call) => call.answer(answerAbout(call.prompt, 'as planned'));
});
afterAll(() => llm.close());

const WITHOUT_MODEL = { status: 'done', summarizer: 'extractive', blockedByDataRules: ['zdr'] };

async function forked(dataRules) {
  const session = api.session();
  await session.call('PUT', '', { dataRules });
  await session.append([user('shared start')]);
  await session.fork('side');
  await session.append([user('routing work')], { branch: 'side' });
  return session;
}

test('rules accumulate', async () => {
  const session = api.session();
  const put = async (body) => (await session.call('PUT', '', body)).dataRules;
  expect(await put({ dataRules: [] })).toEqual([]);
  expect(await put({ dataRules: ['zdr', 'zdr'] })).toEqual(['zdr']);
  expect(await put({ dataRules: ['hipaa'] })).toEqual(['zdr', 'hipaa']);
  for (const dataRules of [[], null, ['zdr']])
    expect(await put({ dataRules, title: 'kept' })).toEqual(['zdr', 'hipaa']);
  const [listed] = await api.all('/v1/sessions', { prefix: session.key });
  expect(listed.dataRules).toEqual(['zdr', 'hipaa']);
});

test.each([['zdr'], [['']], [['a,b']], [['a'.repeat(65)]], [[1]]])(
  'the rules %j are refused',
  async (dataRules) => {
    expect((await api.session().refusal('PUT', '', { dataRules })).code).toBe('invalid_request');
  },
);

test('no kind of job sends the model a session with a rule that is not allowed', async () => {
  const session = await forked(['eu', 'zdr']);
  await session.merge(['side']);
  await session.append(turns(10, { tokens: 200 }));
  await session.compact({ keepTokens: 0 });
  await session.settled((await session.post('checkpoints/wip', { describe: true })).job);
  await session.close();
  await session.call('PUT', '', { policy: { compactAt: 0.8 } });
  await session.call('PATCH', 'state', { state: { contextWindow: 4000 } });
  await session.settled((await session.append(turns(20, { from: 11, tokens: 200 }))).compaction);
  await session.call('PUT', '', { policy: { digestAfter: 1 } });
  const idle = await until('the idle session gets a digest', async () =>
    (await session.all('jobs')).find(({ kind, automatic }) => kind === 'digest' && automatic),
  );
  await session.settled(idle.id);

  const jobs = await session.all('jobs');
  expect(jobs.map(({ kind, automatic }) => `${kind} ${automatic}`).sort()).toEqual([
    'compaction false',
    'compaction true',
    'digest false',
    'digest true',
    'merge false',
    'notes false',
  ]);
  for (const job of jobs) expect(job).toMatchObject(WITHOUT_MODEL);
  expect(llm.calls).toEqual([]);
});

test('the model writes for a session whose rules are all allowed', async () => {
  expect(await (await forked(['eu', 'unknown'])).merge(['side'])).toMatchObject({
    summarizer: 'openai-compatible/stand-in',
    blockedByDataRules: [],
  });
});

test('a rule that is added while a job runs stops its further calls', async () => {
  llm.respond = undefined;
  const session = await forked([]);
  const { id } = await session.post('merges', { sources: ['side'] });
  const call = await llm.nextCall();
  await session.call('PUT', '', { dataRules: ['zdr'] });
  call.fail(503, 'try again');
  expect(await session.settled(id)).toMatchObject(WITHOUT_MODEL);
  expect(llm.calls).toHaveLength(1);
});

test('the rules travel in a bundle, and a command on the new store obeys them and says so', async () => {
  const input = await (await forked(['zdr'])).file({ format: 'anabranch' });
  const cli = new Deployment({ ...llm.settings(), SESSION: 'copy' });
  await cli.succeed('import -', { input });
  expect(await cli.succeed('session merge side --summarize --preview')).toContain(
    "without a model, because of the session's data rules (zdr)",
  );
  expect(llm.calls).toEqual([]);
  await cli.succeed('session merge side --summarize --allow-data-rules zdr');
  expect(llm.calls).toHaveLength(1);
  expect(await cli.succeed('sessions set copy --data-rule eu')).toContain('Data rules: zdr, eu');
});
