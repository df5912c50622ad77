// Data sets in ShareGPT's format and its variants.

import { expect, test } from '@jest/globals';
import { dialogue, imported, refusal, testEverydayUse } from './setup.js';

const turns = (...pairs) => pairs.map(([from, value]) => ({ from, value }));
const call = (city) => ({ name: 'weather', arguments: { city } });
const TOOL = { name: 'weather', parameters: { type: 'object', properties: {} } };

const WORK = {
  id: '7',
  system: 'Be exact.',
  tools: JSON.stringify([TOOL]),
  conversations: turns(
    ['human', 'Oslo?'],
    ['function_call', '{"name": "weather", "arguments": {"station": 12345678901234567890}}'],
    ['observation', 'Snow'],
    ['gpt', 'It snows.'],
    ['human', 'Rome and Bern?'],
    [
      'function_call',
      `<think>Both at once.</think>${JSON.stringify([call('Rome'), call('Bern')])}`,
    ],
    ['observation', 'Sun, and rain'],
    ['gpt', 'Sun in Rome.'],
  ),
};

test("LLaMA-Factory's system prompt, tools, calls and observations", async () => {
  const { session, report } = await imported([WORK]);
  expect(await dialogue(session)).toEqual([
    'system: Be exact.',
    'user: Oslo?',
    'assistant: call_1=weather({"station": 12345678901234567890})',
    'tool call_1: Snow',
    'assistant: It snows.',
    'user: Rome and Bern?',
    'assistant: call_1=weather({"city":"Rome"}) | call_2=weather({"city":"Bern"})',
    expect.stringMatching(/^tool call_1: .* part of the result of the last call/),
    'tool call_2: Sun, and rain',
    'assistant: Sun in Rome.',
  ]);
  expect(await session.get('context')).toMatchObject({
    state: { tools: [TOOL] },
    openToolCalls: [],
  });
  expect(report.ignoredFields).toEqual(['id']);
});

test.each([
  [
    "Hermes's calls, which its model reads and writes as text",
    {
      conversations: turns(
        ['system', 'Use tags.'],
        ['human', 'Hi'],
        ['gpt', '<tool_call>{}</tool_call>'],
        ['tool', '<tool_response>1</tool_response>'],
      ),
      system: 'Unused.',
    },
    [
      'system: Use tags.',
      'user: Hi',
      'assistant: <tool_call>{}</tool_call>',
      'user: <tool_response>1</tool_response>',
    ],
  ],
  [
    'an observation that follows no call',
    { conversations: turns(['human', 'Hi'], ['gpt', 'Action: look'], ['observation', 'A door']) },
    ['user: Hi', 'assistant: Action: look', 'user: A door'],
  ],
  [
    'an output for each of two calls',
    {
      conversations: turns(
        ['user', 'Hi'],
        ['function_call', JSON.stringify([call('A'), call('B')])],
        ['tool', 'a'],
        ['tool', 'b'],
      ),
    },
    [
      'user: Hi',
      'assistant: call_1=weather({"city":"A"}) | call_2=weather({"city":"B"})',
      'tool call_1: a',
      'tool call_2: b',
    ],
  ],
  [
    'a call that is not JSON',
    {
      conversations: turns(
        ['human', 'Hi'],
        ['function_call', 'weather(Oslo)'],
        ['observation', 'Snow'],
      ),
    },
    ['user: Hi', 'assistant: weather(Oslo)', 'user: Snow'],
  ],
  [
    '`role` and `content`, with the calls of OpenAI',
    {
      conversation: [
        { role: 'user', content: 'Hi' },
        { role: 'assistant', content: null, tool_calls: [{ id: 'x', function: call('A') }] },
        { role: 'tool', content: 'a' },
      ],
    },
    ['user: Hi', 'assistant: x=weather({"city":"A"})', 'tool x: a'],
  ],
  [
    'a bare list of turns',
    turns(['human', 'Hi'], ['gpt', 'Hello']),
    ['user: Hi', 'assistant: Hello'],
  ],
])('%s', async (_, file, expected) => {
  const { session, format } = await imported(file);
  expect([format, await dialogue(session)]).toEqual(['sharegpt', expected]);
});

test('media and the replies of a preference pair are warnings', async () => {
  const [chosen] = turns(['gpt', 'A cat.']);
  const { warnings } = await imported({
    conversations: turns(['human', '<image>What?']),
    images: ['a.jpg'],
    chosen,
  });
  expect(warnings).toEqual([
    expect.stringContaining('"images"'),
    expect.stringContaining('"chosen"'),
  ]);
});

test.each([
  [
    { conversations: turns(['human', 'Hi'], ['Alice', 'Hello']) },
    'conversations[1].from must be one of',
  ],
  [
    { conversations: turns(['human', 'Hi'], ['gpt', undefined]) },
    'conversations[1].value is missing',
  ],
  [{ ...WORK, tools: 'weather' }, 'tools must be a list'],
])('a damaged conversation is refused: %#', async (file, words) => {
  expect((await refusal(file)).detail).toContain(words);
});

testEverydayUse('sharegpt', WORK);
