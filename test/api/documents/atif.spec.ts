// Trajectories in Harbor's Agent Trajectory Interchange Format.

import { expect, test } from '@jest/globals';
import { dialogue, failures, imported, refusal, testEverydayUse } from './setup.js';

const TOOL = { type: 'function', function: { name: 'sh', parameters: { type: 'object' } } };
const user = (message, more) => ({ source: 'user', message, ...more });
const agent = (message, ids = [], results = undefined) => ({
  source: 'agent',
  message,
  tool_calls: ids.map((id) => ({ tool_call_id: id, function_name: 'sh', arguments: { run: id } })),
  observation: results && { results },
});
const boundary = (kind, results = []) => ({
  source: 'system',
  message: 'The context was changed.',
  observation: { results },
  extra: { context_management: { type: 'compaction', boundary: kind } },
});
const trajectory = (steps, more) => ({
  schema_version: 'ATIF-v1.7',
  agent: { name: 'a', version: '1', model_name: 'm1', tool_definitions: [TOOL] },
  steps: steps.map((step, at) => ({
    step_id: at + 1,
    timestamp: `2026-01-02T03:04:0${at}Z`,
    ...step,
  })),
  ...more,
});

const WORK = trajectory([
  { source: 'system', message: 'Be careful.' },
  user('Build it.'),
  {
    ...agent(
      'Two things.',
      ['a', 'b'],
      [
        { source_call_id: 'a', content: 'ok' },
        { source_call_id: 'b', content: [{ type: 'text', text: 'no' }], extra: { is_error: true } },
      ],
    ),
    reasoning_content: 'First the tests.',
  },
  user('Go on.'),
  { ...agent('Built.'), model_name: 'm2' },
]);

test('steps, calls, results, tools, the model and times', async () => {
  const { session, warnings } = await imported(WORK);
  expect(await dialogue(session)).toEqual([
    'system: Be careful.',
    'user: Build it.',
    'assistant: Two things. | a=sh({"run":"a"}) | b=sh({"run":"b"})',
    'tool a: ok',
    'tool b: no',
    'user: Go on.',
    'assistant: Built.',
  ]);
  expect(await failures(session)).toEqual(['b']);
  expect(warnings).toEqual([]);
  expect((await session.get('context')).state).toEqual({ model: 'm2', tools: [TOOL] });
  expect(await session.get('')).toMatchObject({
    title: 'Build it.',
    startedAt: '2026-01-02T03:04:00.000Z',
  });
});

test.each([
  ['one for each call', ['a', 'b'], ['1', '2'], ['tool a: 1', 'tool b: 2']],
  [
    'one for several calls',
    ['a', 'b'],
    ['1'],
    [expect.stringMatching(/^tool a: .*last call/), 'tool b: 1'],
  ],
  ['no call', [], ['1'], ['user: 1']],
])('results that name no call: %s', async (_, ids, contents, expected) => {
  const results = contents.map((content) => ({ content }));
  const { session } = await imported(trajectory([user('Go'), agent('Running.', ids, results)]));
  expect((await dialogue(session)).slice(2)).toEqual(expected);
  expect((await session.get('context')).openToolCalls).toEqual([]);
});

test.each([
  ['replace', [{ content: 'Summary' }], ['Summary', 'later'], []],
  ['replace', [], ['later'], ['holds no summary']],
  ['append', [{ content: 'Fact' }], ['q', 'a', 'Fact', 'later'], []],
  [undefined, [], ['q', 'a', 'later'], ['without saying what it removed']],
  ['truncate', [], ['q', 'a', 'later'], ['without saying what it removed']],
])('a boundary of the kind %s, with the results %j', async (kind, results, said, warned) => {
  const { session, warnings } = await imported(
    trajectory([user('q'), agent('a'), boundary(kind, results), user('later')]),
  );
  expect(await session.said()).toEqual(said);
  expect(warnings).toEqual(warned.map((words) => expect.stringContaining(words)));
});

test("a sub-agent's steps are in no context, and what lies in other files is a warning", async () => {
  const image = (path) => ({ type: 'image', source: { media_type: 'image/png', path } });
  const steps = [
    user([image('https://pictures.example/a.png'), image('images/b.png')]),
    user('Side task', { extra: { is_sidechain: true } }),
    agent('Done.', [], [{ subagent_trajectory_ref: [{ trajectory_path: 'sub.json' }] }]),
  ];
  const { session, warnings } = await imported(
    trajectory(steps, { continued_trajectory_ref: 'next.json' }),
  );
  expect(await dialogue(session)).toEqual([
    'user: image_url | [image left out]',
    'assistant: Done.',
  ]);
  expect(warnings).toEqual(
    ['"next.json"', 'images', 'sub-agents'].map((words) => expect.stringContaining(words)),
  );
});

test.each([
  [{ ...WORK, schema_version: 'ATIF-v2.0' }, 'schema_version is not a version 1'],
  [trajectory([user('q'), { source: 'agent' }]), 'steps[1].message is missing'],
])('an unknown version or a damaged step is refused: %#', async (file, words) => {
  expect((await refusal(file)).detail).toContain(words);
});

testEverydayUse('atif', WORK);
