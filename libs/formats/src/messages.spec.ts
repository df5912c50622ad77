import { expect, test } from '@jest/globals';
import { assistant, calls, result, user } from '../../../test/support/messages.js';
import { readMessage, readUsage } from './index.js';

const factsOf = (...given) => readMessage(...given).facts;

const toolResult = { type: 'tool_result', tool_use_id: 'a', content: 'ok' };

test.each([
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
  ['anthropic', calls('a'), 'm.tool_calls', 'openai-chat'],
  ['anthropic', result('a'), 'm.role', 'openai-chat'],
  ['anthropic', assistant([toolResult]), 'm.content[0]', undefined],
])('%s refuses %j', (format, message, field, seemsToBe) => {
  const facts = { field, format, seemsToBe };
  expect(() => factsOf(format, message, 'm')).toThrow(expect.objectContaining({ facts }));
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
