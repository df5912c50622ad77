import { Readable } from 'node:stream';
import { expect, test } from '@jest/globals';
import { assistant, calls, result, user } from '../../../../test/support/messages.js';
import { detectFormat, openTranscript, readMessage, readUsage } from '../index.js';

const factsOf = (...given) => readMessage(...given).facts;

const toolResult = { type: 'tool_result', tool_use_id: 'a', content: 'ok' };
const sdkCall = { type: 'tool-call', toolCallId: 'a', toolName: 'bash', input: {} };
const sdkResult = { type: 'tool-result', toolCallId: 'a', output: { type: 'text', value: 'ok' } };
const ui = (role, ...parts) => ({ id: 'm1', role, parts });
const uiTool = (toolCallId, state, more) => ({ type: 'tool-bash', toolCallId, state, ...more });
const opens = (...ids) => ({
  calls: ids.length > 0 ? ids.map((id) => ({ id, name: 'bash' })) : undefined,
  results: undefined,
});

test.each([
  ['ai-sdk', assistant([sdkCall]), opens('a')],
  ['ai-sdk', assistant([{ ...sdkCall, providerExecuted: true }, sdkResult]), opens()],
  ['ai-sdk', { role: 'tool', content: [sdkResult] }, { role: 'tool', results: ['a'] }],
  ['ai-sdk', user([{ type: 'image', image: 'A'.repeat(100_000) }]), { tokens: 1004 }],
  ...['output-available', 'output-error', 'output-denied', 'input-streaming'].map((state) => [
    'ai-sdk-ui',
    ui('assistant', uiTool('a', state)),
    opens(),
  ]),
  ...['input-available', 'approval-requested', 'approval-responded'].map((state) => [
    'ai-sdk-ui',
    ui('assistant', uiTool('a', 'output-available'), uiTool('b', state)),
    opens('b'),
  ]),
  [
    'ai-sdk-ui',
    ui('assistant', uiTool('a', 'output-available', { preliminary: true })),
    opens('a'),
  ],
  ['ai-sdk-ui', ui('user', { type: 'data-map', data: 'word '.repeat(99) }), { tokens: 4 }],
  ['openai-chat', calls('a'), { role: 'assistant', calls: [{ id: 'a', name: 'bash' }] }],
  ['openai-chat', { role: 'developer', content: '' }, { role: 'system' }],
  ['openai-chat', { role: 'assistant', function_call: { name: 'f' } }, { calls: [{ id: 'f' }] }],
  ['openai-chat', { role: 'function', name: 'f', content: '' }, { results: ['f'] }],
  ['openai-chat', { role: 'tool', tool_call_ids: ['a'], content: '' }, { results: ['a'] }],
  ['openai-chat', user([{ type: 'yet_unknown' }]), { role: 'user' }],
  ['anthropic', user([toolResult]), { role: 'tool', results: ['a'] }],
  [
    'anthropic',
    user([toolResult, { type: 'text', text: 'and' }]),
    { role: 'user', results: ['a'] },
  ],
  ['anthropic', assistant([{ type: 'server_tool_use', id: 's' }]), { calls: undefined }],
])('%s: %j', (format, message, facts) => {
  expect(factsOf(format, message, 'm')).toMatchObject(facts);
});

test.each([
  ['openai-chat', 'just text', 'm', undefined],
  ['openai-chat', { role: 'constructor', content: '' }, 'm.role', undefined],
  ['openai-chat', { role: 'tool', content: '' }, 'm.tool_call_id', undefined],
  ['openai-chat', user([toolResult]), 'm.content[0].type', 'anthropic'],
  ['openai-chat', { type: 'function_call', call_id: 'a' }, 'm.role', 'openai-responses'],
  ['openai-chat', assistant([{ type: 'tool-call' }]), 'm.content[0].type', 'ai-sdk'],
  ['openai-chat', ui('user'), 'm.content', 'ai-sdk-ui'],
  ['openai-chat', { type: 'function_call', callId: 'a' }, 'm.role', 'openai-agents'],
  ['openai-chat', { type: 'human', data: { content: 'Hi' } }, 'm.role', 'langchain'],
  ['ai-sdk', calls('a'), 'm.tool_calls', 'openai-chat'],
  ['ai-sdk', ui('user'), 'm.content', 'ai-sdk-ui'],
  ['ai-sdk', user([sdkCall]), 'm.content[0]', undefined],
  ['ai-sdk-ui', assistant([sdkCall]), 'm.parts', 'ai-sdk'],
  ['ai-sdk-ui', { role: 'user', parts: [] }, 'm.id', undefined],
  ['ai-sdk-ui', ui('assistant', { type: 'tool-bash' }), 'm.parts[0].toolCallId', undefined],
  ['anthropic', calls('a'), 'm.tool_calls', 'openai-chat'],
  ['anthropic', result('a'), 'm.role', 'openai-chat'],
  ['anthropic', assistant([toolResult]), 'm.content[0]', undefined],
])('%s refuses %j', (format, message, field, seemsToBe) => {
  const facts = { field, format, seemsToBe };
  expect(() => factsOf(format, message, 'm')).toThrow(expect.objectContaining({ facts }));
});

const agentsCall = { type: 'function_call', callId: 'a', name: 'bash', arguments: '{}' };
const agentsResult = { type: 'function_call_result', callId: 'a', name: 'bash', output: 'ok' };
const human = { lc: 1, type: 'constructor', id: ['HumanMessage'], kwargs: { content: 'Hi' } };

test.each(
  [
    ['ai-sdk', [user('Hi'), assistant([sdkCall]), { role: 'tool', content: [sdkResult] }]],
    ['ai-sdk', [user([{ type: 'file', mediaType: 'application/pdf', data: 'AAAA' }])]],
    ['ai-sdk', [user('Hi'), assistant([{ type: 'reasoning', text: 'Hm' }])]],
    ['ai-sdk', [assistant([{ type: 'text', text: 'Hello', providerOptions: {} }])]],
    ['ai-sdk', [user('Hi')], ['ai-sdk']],
    ['ai-sdk-ui', [ui('user', { type: 'text', text: 'Hi' }), ui('assistant')]],
    ['openai-agents', [user('Hi'), agentsCall, agentsResult]],
    ['langchain', [human]],
    ['langchain', ['human', 'ai'].map((type) => ({ type, data: { content: 'Hi' } }))],
    ['openai-chat', [user('Hi'), assistant([{ type: 'text', text: 'Hello' }])]],
    ['openai-chat', [{ ...user('Hi'), callId: 'from the phone system' }]],
    ['openai-chat', [calls('a'), result('a')], ['ai-sdk']],
    ['openai-chat', [calls('a'), result('a'), assistant([sdkCall])]],
    ['anthropic', [user('Hi')], ['anthropic', 'ai-sdk']],
    ['anthropic', [user([toolResult])], [undefined, 'ai-sdk']],
    ['openai-responses', [user('Hi'), { type: 'function_call', call_id: 'a', name: 'bash' }]],
  ].map(([format, messages, hints = []]) => [format, messages, hints]),
)('%s is detected in %j', (format, messages, hints) => {
  expect(detectFormat(messages, hints)).toBe(format);
});

function asLines(records) {
  const bytes = Buffer.from(records.map((record) => `${JSON.stringify(record)}\n`).join(''));
  return openTranscript({ size: bytes.length, chunks: () => Readable.from([bytes]) }, {});
}

test.each([
  ['ai-sdk', [user('Hi'), assistant([sdkCall]), { role: 'tool', content: [sdkResult] }]],
  ['ai-sdk', [...Array(1000).fill(user('Hi')), assistant([sdkCall])]],
  ['ai-sdk-ui', [ui('user', { type: 'text', text: 'Hi' }), ui('assistant')]],
  ['openai-agents', [user('Hi'), agentsCall, agentsResult]],
  ['langchain', [human, human]],
])('%s is detected in JSON Lines (%#)', async (format, messages) => {
  expect(await asLines(messages)).toMatchObject({ format });
});

test('a log that only has call ids is no transcript', async () => {
  const lines = ['ringing', 'answered'].map((type) => ({ type, callId: 'a' }));
  await expect(asLines(lines)).rejects.toThrow('not a transcript');
});

test('an image counts the same whatever its size, also inside a tool result', () => {
  const tokens = (data) => {
    const content = [{ type: 'image', source: { type: 'base64', data } }];
    return factsOf('anthropic', user([{ ...toolResult, content }]), 'm').tokens;
  };
  expect([tokens('AAAA'), tokens('A'.repeat(1_000_000))]).toEqual([1004, 1004]);
});

test.each([
  { prompt_tokens: 100, completion_tokens: 5, prompt_tokens_details: { cached_tokens: 60 } },
  {
    input_tokens: 10,
    cache_read_input_tokens: 60,
    cache_creation_input_tokens: 30,
    output_tokens: 5,
  },
  { inputTokens: 100, outputTokens: 5 },
])('usage %j counts cached tokens once', (usage) => {
  expect(readUsage(usage)).toEqual({ inputTokens: 100, outputTokens: 5 });
});
