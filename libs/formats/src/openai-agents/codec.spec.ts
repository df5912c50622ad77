import { expect, test } from '@jest/globals';
import {
  answered,
  asked,
  called,
  said,
  sealed,
} from '../../../../test/support/agents/agent-items.js';
import { calls, result, toolUse } from '../../../../test/support/messages.js';
import { readMessage } from '../read/messages.js';
import { textOf } from '../core/view.js';
import { openAiAgents as codec } from './codec.js';

const shell = (outcome, stdout = '') => ({
  type: 'shell_call_output',
  callId: 'a',
  output: [{ stdout, stderr: '', outcome }],
});
const hosted = (name, fields) => ({ type: 'hosted_tool_call', name, ...fields });

test.each([
  [{ role: 'user', content: 'Hi' }, 'user', 'Hi'],
  [{ ...said(''), content: [{ type: 'refusal', refusal: 'No.' }] }, 'assistant', 'No.'],
  [asked([{ type: 'audio', audio: 'AAAA', transcript: 'Hello' }]), 'user', 'Hello'],
  [asked([{ type: 'hologram' }]), 'user', '[hologram]'],
  [called('a', '{"x":1}'), 'assistant', 'look({"x":1})'],
  [{ type: 'computer_call', callId: 'a', actions: [{}] }, 'assistant', 'computer([{}])'],
  [{ type: 'program', callId: 'a', code: 'go()' }, 'assistant', 'program(go())'],
  [answered('a', [{ type: 'input_text', text: 'x' }, { type: 'input_file' }]), 'tool', 'x\n[file]'],
  [shell({ type: 'exit', exitCode: 2 }, 'out'), 'tool', 'out\nExit code 2'],
  [
    { type: 'tool_search_call', callId: 'a', execution: 'server' },
    'assistant',
    '[tool_search_call]',
  ],
  [{ type: 'tool_search_output', call_id: 'a', tools: [{}] }, 'tool', '[{}]'],
  [hosted('web_search_call'), 'assistant', '[web_search_call]'],
  [hosted('mcp_approval_response'), 'user', '[mcp_approval_response]'],
  [hosted('image_generation_call', { output: 'AAAA' }), 'assistant', '[image]'],
  [sealed('x'), 'user', '[compaction]'],
  [{ type: 'of_next_year', callId: 'a' }, 'assistant', '[of_next_year]'],
])('%j is shown', (item, role, text) => {
  const view = codec.view(item);
  expect([view.role, textOf(view.parts)]).toEqual([role, text]);
});

test.each([
  [answered('a'), false],
  [{ ...answered('a'), status: 'incomplete' }, true],
  [{ type: 'apply_patch_call_output', callId: 'a', status: 'failed' }, true],
  [shell({ type: 'exit', exitCode: 0 }), false],
  [shell({ type: 'exit', exitCode: 1 }), true],
  [shell({ type: 'timeout' }), true],
])('%j answers its call, as an error: %s', (item, isError) => {
  expect(codec.view(item).parts).toMatchObject([{ type: 'result', ids: ['a'], isError }]);
});

test.each([
  ['https://example.com/a.png', 'https://example.com/a.png'],
  [{ url: 'https://example.com/a.png' }, 'https://example.com/a.png'],
  [{ data: 'AAAA', mediaType: 'image/gif' }, 'data:image/gif;base64,AAAA'],
  [{ data: { $bytes: 'AAAA' }, mediaType: 'image/gif' }, 'data:image/gif;base64,AAAA'],
  [{ data: 'data:image/gif;base64,AAAA', mediaType: 'image/gif' }, 'data:image/gif;base64,AAAA'],
  [{ fileId: 'file-1' }, undefined],
])('the image %j is at %s', (image, url) => {
  const [{ parts }] = codec.view(answered('a', { type: 'image', image })).parts;
  expect(parts).toEqual([{ type: 'media', kind: 'image', url }]);
});

test('reasoning is read from both of its fields, and leads to what follows it', () => {
  const item = { type: 'reasoning', content: [{ text: 'a' }], rawContent: [{ text: 'b' }] };
  expect(codec.view(item).parts).toEqual([{ type: 'reasoning', text: 'a\nb' }]);
  expect(readMessage('openai-agents', item, 'm').facts.leads).toBe(true);
});

test('an input that is an object keeps every digit', () => {
  const item = '{"type":"shell_call","callId":"a","action":{"id":12345678901234567890}}';
  expect(codec.exactInputs(item)).toEqual(['{"id":12345678901234567890}']);
});

test.each([
  [{ type: 'function_call', call_id: 'a', name: 'f' }, 'm.callId', 'openai-responses'],
  [{ type: 'function_call_output', call_id: 'a' }, 'm.type', 'openai-responses'],
  [calls('a'), 'm.tool_calls', 'openai-chat'],
  [result('a'), 'm.role', 'openai-chat'],
  [toolUse('a'), 'm.content[0].type', 'anthropic'],
  [{ ...shell(), output: 'text' }, 'm.output', undefined],
])('%j is refused', (item, field, seemsToBe) => {
  const facts = { field, format: 'openai-agents', seemsToBe };
  expect(() => readMessage('openai-agents', item, 'm')).toThrow(expect.objectContaining({ facts }));
});

test.each([
  [toolUse('a'), 'm.content[0].type is "tool_use"'],
  [answered('a', { type: 'tool_result' }), 'm.output.type is "tool_result"'],
])('the refusal of %j names this format, and not the one whose blocks it shares', (item, fault) => {
  expect(() => readMessage('openai-agents', item, 'm')).toThrow(
    `${fault}, which openai-agents does not have`,
  );
});
