// Anthropic's calls that have a `running` result first, and their last result some turns later.

import { beforeAll, describe, expect, test } from '@jest/globals';
import { Deployment } from '../../support/deployment.js';
import { assistant, text, toolResult, toolUse, user } from '../../support/messages.js';
import { rendered, repairsIn, TARGETS } from '../../support/providers/rendering.js';

let api;
beforeAll(async () => ({ api } = await new Deployment().serve()));

const bash = { name: 'bash', input_schema: { type: 'object' } };
const tools = [bash, { type: 'wait_20261101', name: 'wait' }];
const thinking = { type: 'thinking', thinking: 'So.', signature: 'signed' };
const together = (...messages) => user(messages.flatMap(({ content }) => content));

const started = [
  user('Build it.'),
  toolUse('a'),
  toolResult('a', { status: 'running', content: 'started' }),
];
const waits = assistant([{ type: 'tool_use', id: 'w', name: 'wait', input: {} }]);
const failed = toolResult('a', { status: 'failed', content: 'out of memory' });
const ending = [assistant([thinking, text('It broke.')]), user('Next.')];
const aside = [assistant('Meanwhile.'), user('Fine.'), assistant('Waiting.')];

/** The state is e1, so the first message is e2. */
async function sessionWith(messages, state = { tools }) {
  const session = api.session();
  await session.call('PUT', 'state', { state });
  await session.append(messages, { format: 'anthropic' });
  return session;
}

const sent = async (session, provider, query) =>
  JSON.stringify((await rendered(session, provider, query)).messages);

test.each([
  ['after the result of a wait', [waits, together(toolResult('w'), failed)]],
  ['before the result of a wait', [waits, together(failed, toolResult('w'))]],
  ['after prompts and an update', [...aside, started[2], assistant('More.'), failed]],
])('a last result %s comes back unchanged for Anthropic', async (_, middle) => {
  const messages = [...started, ...middle, ...ending];
  const context = await rendered(await sessionWith(messages), 'anthropic');
  expect(context).toMatchObject({ messages, repairs: [], openToolCalls: [] });
});

test('a late result follows its call to a new id', async () => {
  const session = await sessionWith([
    user('Hi.'),
    toolUse('a'),
    toolResult('a'),
    ...started,
    ...aside,
    failed,
  ]);
  const { messages } = await rendered(session, 'anthropic');
  expect(messages.at(-1).content).toEqual([{ ...failed.content[0], tool_use_id: 'a_2' }]);
});

test('of two results in one turn, Anthropic gets the newer', async () => {
  const context = await rendered(await sessionWith([...started, failed]), 'anthropic');
  expect(context.messages.slice(2)).toEqual([failed]);
  expect(repairsIn(context)).toEqual(['dropped_result e4']);
});

test.each([
  ['openai-chat', tools],
  ['anthropic', [bash]],
  ['anthropic', tools.slice(1)],
])('(%#) where %s takes one result, the outcome is told in words', async (provider, listed) => {
  const session = await sessionWith([...started, ...aside, failed, ...ending], { tools: listed });
  const context = await rendered(session, provider);
  expect(JSON.stringify(context.messages)).toMatch(
    /still running.*started.*Waiting.*call to bash \(a\) has failed.*out of memory.*It broke/,
  );
  expect(repairsIn(context)).toEqual(
    expect.arrayContaining(['changed_result e4', 'changed_result e8', 'dropped_reasoning e9']),
  );
});

describe.each(TARGETS)('for %s, a last result is not lost', (provider) => {
  const messages = [
    ...started,
    ...aside,
    toolResult('a', { content: 'built' }),
    assistant('Good.'),
  ];
  const outcome = /^(?!.*started).*call to bash \(a\) has finished.*built/;

  test('when a compaction takes its call', async () => {
    const session = await sessionWith(messages);
    await session.compact({ summary: 'Building.', keepFrom: 'e6' });
    expect(await sent(session, provider)).toMatch(outcome);
  });

  test('when trimming takes its call', async () => {
    const session = await sessionWith(messages);
    const { tokens } = await session.get('context');
    expect(await sent(session, provider, { maxTokens: tokens - 1 })).toMatch(outcome);
  });

  test('when a verbatim merge brings it', async () => {
    const session = await sessionWith([...started, ...aside]);
    await session.fork('side');
    await session.append([failed, assistant('It broke.')], { branch: 'side', format: 'anthropic' });
    await session.merge(['side'], { strategy: 'verbatim' });
    expect(await sent(session, provider)).toMatch(/started.*out of memory.*It broke/);
  });
});

test('a summary has the last result, and lists the call as failed', async () => {
  const session = await sessionWith([
    ...started,
    waits,
    together(toolResult('w'), failed),
    ...ending,
  ]);
  await session.compact({ keepTokens: 0 });
  const summary = (await session.get('context')).messages[1].content;
  expect(summary).toMatch(/Failed[^#]*run a[^#]*out of memory/);
  expect(summary).not.toContain('started');
});

test.each([
  [{ status: 'failed' }, []],
  [{ status: 'failed', is_error: true }, ['dropped_fields e4']],
  [{ status: 'completed', is_error: true }, ['dropped_fields e4']],
  [{ status: 'cancelled' }, ['dropped_fields e4']],
])('a result with %j is a failure', async (fields, repairs) => {
  const session = await sessionWith([...started.slice(0, 2), toolResult('a', fields)]);
  const { items } = await session.get('transcript');
  expect(items.at(-1).messages[0].parts).toMatchObject([{ failed: true }]);
  const context = await rendered(session, 'anthropic');
  expect(context.messages.at(-1)).toEqual(toolResult('a', { status: 'failed' }));
  expect(repairsIn(context)).toEqual(repairs);
});
