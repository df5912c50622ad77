import { describe, expect, test } from '@jest/globals';
import {
  assistant,
  call,
  calls,
  imageBlock,
  imagePart,
  PNG,
  range,
  result,
  text,
  toolResult,
  toolUse,
  user,
} from '../../support/messages.js';
import { refusalOf } from '../../support/providers/provider-rules.js';
import { signatureRefusal, thinkingAfter } from '../../support/providers/signing-model.js';

const hi = user('Hi.');
const requestOf = (parts) =>
  Array.isArray(parts) ? { messages: parts } : { messages: [hi], ...parts };

describe('Anthropic', () => {
  const thinking = { type: 'thinking', thinking: '', signature: 's' };
  const use = (fields) => ({ type: 'tool_use', id: 'a', name: 'bash', input: {}, ...fields });
  const marked = (ttl) => ({ ...text('a'), cache_control: { type: 'ephemeral', ttl } });
  const tool = { name: 'bash', input_schema: { type: 'object' } };
  const wait = { type: 'wait_20261101', name: 'wait' };
  const system = (content) => ({ role: 'system', content });
  const replying = (...blocks) => [hi, assistant(blocks), hi];
  const answering = (fields) => [hi, toolUse('a'), toolResult('a', fields)];

  test('takes a request that keeps every rule', () => {
    const messages = [
      user([marked(), imageBlock()]),
      assistant([thinking, use()]),
      toolUse('b'),
      toolResult('b', { content: [imageBlock()] }),
      toolResult('a', { is_error: true }),
      hi,
    ];
    const request = { system: [marked('1h')], tools: [tool], messages };
    expect(refusalOf('anthropic', request)).toBeUndefined();
  });

  test.each([
    ['at least one message', []],
    ['surrogate', [user('\ud83d')]],
    ['surrogate', replying(use({ input: { '\ud83d': 1 } }))],
    ['first message', [system('a'), hi]],
    ['must follow', [hi, assistant('a'), system('b')]],
    ['must precede', [hi, system('a'), hi]],
    ['needs content', [hi, system([])]],
    [
      'unknown tool',
      [hi, system([{ type: 'tool_removal', tool: { type: 'tool_reference', name: 'a' } }])],
    ],
    ['wait tool', answering({ status: 'running' })],
    ['custom tool', { tools: [wait], messages: answering({ status: 'running' }) }],
    ['sent together', answering({ status: 'failed', is_error: true })],
    ['cannot be empty', answering({ status: 'failed', content: '' })],
    ['"name"', [{ ...hi, name: 'Ann' }]],
    ['"index"', [user([{ ...text('a'), index: 0 }])]],
    ['0.content', [user([])]],
    ['0.content', [user(null)]],
    ['blank', [user(' \n')]],
    ['blank', answering({ content: [text('')] })],
    ['content.0.type', [user([imagePart()])]],
    ['content.0.type', [user([thinking])]],
    ['content.0.type', [user([use()])]],
    ['content.0.type', replying(imageBlock())],
    ['media_type', [user([imageBlock(PNG, 'image/bmp')])]],
    ['does not match', [user([imageBlock(PNG, 'image/jpeg')])]],
    ['base64', [user([imageBlock(`${PNG} !`)])]],
    ['source.url', [user([{ type: 'image', source: { type: 'url', url: 'data:,' } }])]],
    ['media_type', [user([{ ...imageBlock(), type: 'document' }])]],
    ['first message', [assistant('a'), hi]],
    ['prefill', [hi, assistant('a')]],
    ['0.id', replying(use({ id: 'a|b' }))],
    ['0.name', replying(use({ name: '' }))],
    ['0.input', replying(use({ input: [] }))],
    ['ids must be unique', [...answering(), ...answering()]],
    ['without tool_result', [hi, toolUse('a'), hi]],
    ['without tool_result', [hi, toolUse('a'), hi, toolResult('a')]],
    ['without its tool_use', [toolResult('a')]],
    ['without its tool_use', [...answering(), toolResult('a')]],
    ['server_tool_use', replying(use({ type: 'server_tool_use' }))],
    ['server_tool_use', replying({ type: 'web_search_tool_result', tool_use_id: 'a' })],
    ['cannot be empty', answering({ is_error: true, content: '' })],
    ['must be text', answering({ is_error: true, content: [imageBlock()] })],
    ['signature', replying({ ...thinking, signature: '' }, text('a'))],
    ['must start', replying(text('a'), thinking, text('b'))],
    ['final block', replying(thinking)],
    ['one compaction', replying({ type: 'compaction' }, { type: 'compaction' })],
    ['maximum of 4', { system: [marked()], messages: range(4).map(() => user([marked()])) }],
    ['ttl of 1h', [user([marked(), marked('1h')])]],
    ['system', { system: [imageBlock()] }],
    ['tools.0', { tools: [{ ...tool, name: 'a.b' }] }],
    ['tools.0', { tools: [{ ...tool, input_schema: {} }] }],
    ['tools.0', { tools: [{ type: 'function', function: tool }] }],
    ['names must be unique', { tools: [tool, tool] }],
  ])('refuses (%#): %s', (complaint, parts) => {
    expect(refusalOf('anthropic', requestOf(parts))).toContain(complaint);
  });
});

describe('OpenAI', () => {
  const tool = (fields) => ({ type: 'function', function: { name: 'bash', ...fields } });

  test('takes a request that keeps every rule, though an id comes again', () => {
    const messages = [
      { role: 'system', content: 'Be brief.' },
      user([text('a'), imagePart()]),
      ...[calls('a', 'b'), result('b'), result('a', ''), calls('a'), result('a')],
    ];
    expect(refusalOf('openai-chat', { tools: [tool()], messages })).toBeUndefined();
  });

  test.each([
    ['system', { system: 'a' }],
    ['0.role', [{ role: 'model', content: 'a' }]],
    ['"agent"', [{ ...hi, agent: 'main' }]],
    ['0.name', [{ ...hi, name: 'Ann Lee' }]],
    ['0.content', [user([])]],
    ['0.content', [user(null)]],
    ['content is required', [assistant(null)]],
    ['content.0.type', [user([imageBlock()])]],
    ['content.0.type', [assistant([imagePart()])]],
    ['content.0.type', [calls('a'), result('a', [imagePart()])]],
    ['image_url.url', [user([imagePart('data:image/bmp;base64,Qk0=')])]],
    ['0.file', [user([{ type: 'file', file: { file_data: 'JVBE' } }])]],
    ['tool_calls', [calls()]],
    ['0.id', [calls('a'.repeat(41))]],
    ['function.name', [call('a', 'a.b', {})]],
    ['function.arguments', [call('a', 'bash', undefined)]],
    ['different ids', [calls('a', 'a'), result('a'), result('a')]],
    ['must be followed', [calls('a', 'b'), result('a')]],
    ['must be followed', [calls('a'), hi, result('a')]],
    ['must answer', [hi, result('a')]],
    ['must answer', [calls('a'), result('a'), result('a')]],
    ['tools', { tools: [] }],
    ['tools.0.type', { tools: [{ name: 'bash', input_schema: {} }] }],
    ['function.name', { tools: [tool({ name: 'a'.repeat(65) })] }],
    ['parameters', { tools: [tool({ parameters: { type: 'string' } })] }],
  ])('refuses (%#): %s', (complaint, parts) => {
    expect(refusalOf('openai-chat', requestOf(parts))).toContain(complaint);
  });
});

describe('a signature', () => {
  const signed = { system: 'Be brief.', tools: [{ name: 'a' }, { name: 'b' }], messages: [hi] };
  for (const turn of range(3))
    signed.messages.push(assistant([thinkingAfter(signed), text(`${turn}`)]), hi);
  const withoutThinkingOf = (turn) => ({
    messages: signed.messages.with(2 * turn + 1, assistant(`${turn}`)),
  });

  test.each([
    ['the tools are reordered', { tools: signed.tools.toReversed() }, undefined],
    ['the first thinking is gone', withoutThinkingOf(0), undefined],
    ['the last thinking is gone', withoutThinkingOf(2), undefined],
    ['thinking in the middle is gone', withoutThinkingOf(1), 'other thinking'],
    ['the system prompt differs', { system: 'Be long.' }, 'another prefix'],
    ['a tool is gone', { tools: [{ name: 'a' }] }, 'another prefix'],
    ['a turn is gone', { messages: signed.messages.slice(2) }, 'another prefix'],
  ])('is judged when %s', (_, change, complaint) => {
    expect(signatureRefusal({ ...signed, ...change })).toEqual(
      complaint && expect.stringContaining(complaint),
    );
  });
});
