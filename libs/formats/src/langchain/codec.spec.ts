import { expect, test } from '@jest/globals';
import { runSteps } from '#session-store';
import { refusalOf } from '../../../../test/support/providers/provider-rules.js';
import { readMessage } from '../read/messages.js';
import { renderFor } from '../registry/providers.js';
import { Repairs } from '../render/repairs.js';
import { langChain } from './codec.js';

const serialised = (name, kwargs) => ({
  lc: 1,
  type: 'constructor',
  id: ['langchain_core', 'messages', name],
  kwargs,
});
const UNDEFINED = { lc: 2, type: 'undefined' };
const PNG = 'iVBORw0KGgoAAAANSUhEUg==';
const text = (text) => ({ type: 'text', text });
const image = { type: 'media', kind: 'image', url: `data:image/png;base64,${PNG}` };

const CONVERSATION = [
  serialised('SystemMessage', { content: 'Be brief.' }),
  serialised('HumanMessage', {
    content: [
      text('Which is newer?'),
      { type: 'image', mimeType: 'image/png', data: PNG },
      { type: 'image_url', image_url: image.url },
      { type: 'image', source: { type: 'base64', media_type: 'image/png', data: PNG } },
    ],
  }),
  serialised('AIMessageChunk', {
    content: [
      { type: 'thinking', thinking: 'Look it up.', signature: 'signed' },
      { type: 'tool_use', id: 'a', name: 'find', input: {} },
    ],
    tool_calls: [{ id: 'a', name: 'find', args: { __lc_escaped__: { lc: 'en' } } }],
    invalid_tool_calls: [{ id: 'b', name: 'find', args: '{"cut' }],
  }),
  serialised('ToolMessage', { content: 'The first.', tool_call_id: 'a' }),
  serialised('ToolMessage', { content: 'Bad JSON.', tool_call_id: 'b', status: 'error' }),
  serialised('AIMessage', {
    content: 'The first.',
    additional_kwargs: { function_call: UNDEFINED, reasoning_content: 'Clear.' },
  }),
];

test('reads roles, media, reasoning, calls and results', () => {
  const result = (id, isError, said) => ({
    role: 'tool',
    parts: [{ type: 'result', ids: [id], isError, parts: [text(said)] }],
  });
  expect(CONVERSATION.map(langChain.view)).toEqual([
    { role: 'system', parts: [text('Be brief.')] },
    { role: 'user', parts: [text('Which is newer?'), image, image, image] },
    {
      role: 'assistant',
      parts: [
        { type: 'reasoning', text: 'Look it up.' },
        { type: 'call', id: 'a', name: 'find', input: '{"lc":"en"}' },
        { type: 'call', id: 'b', name: 'find', input: '{"cut' },
      ],
    },
    result('a', false, 'The first.'),
    result('b', true, 'Bad JSON.'),
    { role: 'assistant', parts: [{ type: 'reasoning', text: 'Clear.' }, text('The first.')] },
  ]);
});

test.each(['anthropic', 'openai-chat'])('renders a request that %s accepts', async (provider) => {
  const sources = [...CONVERSATION, { type: 'human', content: 'Why?' }].map((message, at) => ({
    entry: `e${at + 1}`,
    format: 'langchain',
    codec: langChain,
    text: JSON.stringify(message),
    view: langChain.view(message),
  }));
  const rendered = await runSteps(renderFor(provider, sources, '{}', new Repairs()));
  const messages = rendered.messages.map(({ text }) => JSON.parse(text));
  expect(
    refusalOf(provider, { system: rendered.system && JSON.parse(rendered.system), messages }),
  ).toBeUndefined();
  for (const part of [PNG, 'Bad JSON.']) expect(JSON.stringify(messages)).toContain(part);
});

test.each([
  { type: 'ai', data: { content: 'Hi' } },
  { type: 'ai', content: 'Hi' },
  { role: 'assistant', content: 'Hi' },
  serialised('ChatMessage', { role: 'assistant', content: 'Hi' }),
  serialised('AIMessage', { content: UNDEFINED, content_blocks: [text('Hi')] }),
  JSON.parse(langChain.textMessage('assistant', 'Hi')),
])('reads %j', (message) => {
  expect(langChain.view(message)).toEqual({ role: 'assistant', parts: [text('Hi')] });
});

test('shows no model a record of the saver', () => {
  expect(readMessage('langchain', { langgraph: 'checkpoint' }, 'it').facts).toEqual({ tokens: 0 });
});

test.each([
  [serialised('RemoveMessage', { id: 'a' }), 'it.id must be one of'],
  [{ lc: 1, id: ['AIMessage'] }, 'it.kwargs must be an object'],
  [{ type: 'human' }, 'it.content is missing'],
  [{ type: 'function_call', call_id: 'a' }, 'It seems to be openai-responses'],
])('refuses %j', (message, complaint) => {
  expect(() => readMessage('langchain', message, 'it')).toThrow(complaint);
});
