// Trajectories of OpenHands: lists of actions and observations.

import { expect, test } from '@jest/globals';
import { jsonLines } from '../../support/log-lines.js';
import { dialogue, failures, imported, testEverydayUse } from './setup.js';

const TOOL = { type: 'function', function: { name: 'bash', parameters: { type: 'object' } } };
const action = (source, name, args, more) => ({ source, action: name, args, ...more });
const seen = (source, name, content, extras = {}, more = {}) => ({
  source,
  observation: name,
  content,
  extras,
  ...more,
});
const system = (content = 'You are an agent.') =>
  action('agent', 'system', { content, tools: [TOOL] });
const user = (content) => action('user', 'message', { content });
const agent = (content) => action('agent', 'message', { content });
const numbered = (events) =>
  events.map((event, id) => ({ id, timestamp: '2025-06-01T08:00:00.5', ...event }));

/** The metadata of the call `id`, one of the calls `all` of a response. */
const during = (id, all = [id], content = null) => ({
  tool_call_metadata: {
    tool_call_id: id,
    model_response: {
      id: `response-${all}`,
      model: 'm1',
      choices: [
        {
          message: {
            content,
            tool_calls: all.map((one) => ({
              id: one,
              function: { name: 'bash', arguments: `{"run":"${one}"}` },
            })),
          },
        },
      ],
    },
  },
});

const WORK = numbered([
  system(),
  user('Fix it.'),
  seen('environment', 'agent_state_changed', ''),
  action('agent', 'run', { command: 'a' }, during('a', ['a', 'b'], 'Looking.')),
  seen(
    'agent',
    'run',
    'ok',
    { metadata: { exit_code: 0, working_dir: '/w' } },
    during('a', ['a', 'b']),
  ),
  action('agent', 'run', { command: 'b' }, during('b', ['a', 'b'], 'Looking.')),
  seen('agent', 'run', 'no', { metadata: { exit_code: 2 } }, during('b', ['a', 'b'])),
  action('user', 'run', { command: 'ls' }),
  seen('user', 'run', 'x.py', {}, { cause: 7 }),
  user('Finish.'),
  action('agent', 'finish', { final_thought: 'Fixed.', thought: '' }, during('f')),
]);

test('parallel calls are one reply, and the system prompt and tools are the state', async () => {
  const { session, warnings } = await imported(WORK);
  expect(await dialogue(session)).toEqual([
    'system: You are an agent.',
    'user: Fix it.',
    'assistant: Looking. | a=bash({"run":"a"}) | b=bash({"run":"b"})',
    'tool a: ok\n[Current working directory: /w]\n[Command finished with exit code 0]',
    'tool b: no\n[Command finished with exit code 2]',
    'user: User executed the command:\nls',
    'user: Observed result of command executed by user: | x.py',
    'user: Finish.',
    'assistant: Fixed.',
  ]);
  expect(await failures(session)).toEqual(['b']);
  expect(warnings).toEqual([]);
  expect(await session.get('context')).toMatchObject({
    state: { model: 'm1', tools: [TOOL] },
    openToolCalls: [],
  });
  expect(await session.get('')).toMatchObject({
    title: 'Fix it.',
    startedAt: '2025-06-01T08:00:00.500Z',
  });
});

test("an evaluation's output, from before function calling", async () => {
  const history = numbered([
    user('Read it.'),
    action('agent', 'read', { path: 'a', thought: 'Reading.' }),
    seen('agent', 'error', 'No such file', {}, { cause: 1 }),
  ]);
  const { session, report, warnings } = await imported({ instance_id: 'i', history });
  expect((await dialogue(session)).slice(1)).toEqual([
    'assistant: Reading. | event_1=read({"path":"a"})',
    'tool event_1: No such file\n[Error occurred in processing last action]',
  ]);
  expect(report.ignoredFields).toEqual(['instance_id']);
  expect(warnings).toEqual([expect.stringContaining('system prompt')]);
});

const CHAT = [system(), user('q1'), agent('a1'), user('q2'), agent('a2'), user('q3')];
const forget = (start, end, summary) =>
  action('agent', 'condensation', {
    forgotten_events_start_id: start,
    forgotten_events_end_id: end,
    summary,
  });

test.each([
  ['a range', [forget(3, 4, 'S1')], 'q1 a1 S1 q3'],
  ['a list', [action('agent', 'condensation', { forgotten_event_ids: [2, 4] })], 'q1 q2 q3'],
  ['everything after the start', [forget(2, 5, 'S1'), agent('a3')], 'q1 S1 a3'],
  ['twice', [forget(2, 3, 'S1'), agent('a3'), forget(4, 5, 'S2')], 'q1 S2 a3'],
  ['again without a summary', [forget(2, 3, 'S1'), agent('a3'), forget(4, 5)], 'q1 S1 a3'],
])('a condensation keeps the first events, its summary and the tail: %s', async (_, more, said) => {
  const { session, warnings } = await imported(numbered([...CHAT, ...more]));
  expect([(await session.said()).join(' '), warnings]).toEqual([said, []]);
  expect((await dialogue(session))[0]).toBe('system: You are an agent.');
  const copy = await imported(String(await session.file()));
  expect(await dialogue(copy.session)).toEqual(await dialogue(session));
});

const CONDENSED = numbered([...CHAT, forget(3, 4, 'S1')]);

test.each([
  ['among JSON Lines', jsonLines(CONDENSED)],
  ['of events whose ids are not numbers', CONDENSED.map((one) => ({ ...one, id: `${one.id}` }))],
  ['that names no events', numbered([...CHAT, forget('3', '4', 'S1')])],
])('a condensation %s is not applied, and says so', async (_, file) => {
  const { session, warnings } = await imported(file);
  expect(await session.said()).toHaveLength(5);
  expect(warnings).toEqual([expect.stringContaining('condensation could not be applied')]);
});

test("a delegate's events are in no context, and set no state", async () => {
  const { session } = await imported(
    numbered([
      system(),
      user('Browse.'),
      action('agent', 'delegate', {}, during('d')),
      system('You browse.'),
      agent('Clicking.'),
      seen('agent', 'delegate', '', { outputs: { content: 'Found.' } }, during('d')),
    ]),
  );
  expect(await dialogue(session)).toEqual([
    'system: You are an agent.',
    'user: Browse.',
    'assistant: d=bash({"run":"d"})',
    'tool d: Found.',
  ]);
});

test('recalled knowledge is in the context, and an unknown action is a warning', async () => {
  const recall = seen('environment', 'recall', 'Added', {
    microagent_knowledge: [{ content: 'Use uv.' }],
  });
  const { session, warnings } = await imported(
    numbered([system(), user('q'), recall, action('agent', 'dance', {})]),
  );
  expect(await session.said()).toEqual(['q', 'Use uv.']);
  expect(warnings).toEqual([
    expect.stringContaining('templates'),
    expect.stringContaining('"dance"'),
  ]);
});

testEverydayUse('openhands', WORK);
