// A short transcript of each format that can be imported, with as many kinds of record as fit.

import { claude, codex, item, pi } from '../log-lines.js';
import {
  assistant,
  calls,
  imageBlock,
  imagePart,
  result,
  text,
  toolResult,
  toolUse,
  user,
} from '../messages.js';

const langChain = (name, kwargs) => ({
  lc: 1,
  type: 'constructor',
  id: ['langchain_core', 'messages', name],
  kwargs,
});

const aiSdkTool = { toolCallId: 'x', toolName: 'bash' };

export const LINES = {
  'claude-code': [
    claude.title,
    claude.user('a', null, { content: [text('Grüße 🌊'), imageBlock()] }),
    claude.reply('b', 'a'),
    claude.user('left', 'b'),
    claude.user('c', 'b'),
    claude.thinking('t', 'c', 'm'),
    claude.call('x', 't', 'm'),
    claude.progress('p', 'x'),
    claude.user('aside', null, { isSidechain: true }),
    claude.result('done', 'x'),
    claude.boundary('cut', 'done', { preservedSegment: { headUuid: 'c' } }),
    claude.summary('so far', 'cut'),
    claude.reply('d', 'so far'),
  ],
  pi: [
    pi.header({ version: 3 }),
    pi.user('a', null, 'Grüße 🌊'),
    pi.reply('b', 'a'),
    pi.user('left', 'b'),
    pi.line('branch_summary', 'back', 'b', { summary: 'A dead end' }),
    pi.line('model_change', 'model', 'back', { modelId: 'opus' }),
    pi.call('x', 'model'),
    pi.result('done', 'x'),
    pi.line('compaction', 'cut', 'done', { summary: 'So far', firstKeptEntryId: 'x' }),
    pi.line('leaf', 'leaf', 'cut', { targetId: 'cut' }),
    pi.user('c', 'cut'),
  ],
  codex: [
    codex.header('Be brief.'),
    codex.line('turn_context', { model: 'gpt' }),
    ...codex.prompt('Grüße 🌊'),
    ...codex.reply('b'),
    codex.line('compacted', {
      message: 'So far',
      replacement_history: [item.message('user', 'a')],
    }),
    ...codex.prompt('left'),
    codex.event('thread_rolled_back', { num_turns: 1 }),
    ...[item.reasoning, item.call('x'), item.output('x')].map(codex.item),
  ],
  'openai-chat': [
    { role: 'system', content: 'Be brief.' },
    user([text('Grüße 🌊'), imagePart()]),
    calls('x', 'y'),
    result('x'),
    result('y'),
    assistant('b'),
  ],
  anthropic: [
    user([text('a'), imageBlock()]),
    toolUse('x'),
    toolResult('x', { content: [text('no')], is_error: true }),
    assistant([{ type: 'thinking', thinking: 'Hm.', signature: 'c2ln' }, text('b')]),
  ],
  'openai-responses': [item.message('user', 'a'), item.reasoning, item.call('x'), item.output('x')],
  'openai-agents': [
    user('a'),
    { type: 'function_call', callId: 'x', name: 'bash', arguments: '{}' },
    { type: 'function_call_result', callId: 'x', name: 'bash', output: text('ok') },
  ],
  'ai-sdk': [
    user('a'),
    assistant([{ type: 'tool-call', ...aiSdkTool, input: {} }]),
    {
      role: 'tool',
      content: [{ type: 'tool-result', ...aiSdkTool, output: { type: 'json', value: [1] } }],
    },
  ],
  'ai-sdk-ui': [
    { id: 'a', role: 'user', parts: [text('a')] },
    {
      id: 'b',
      role: 'assistant',
      parts: [
        { type: 'tool-bash', toolCallId: 'x', state: 'output-available', input: {}, output: 'ok' },
        { type: 'step-start' },
        text('b'),
      ],
    },
  ],
  langchain: [
    langChain('HumanMessage', { content: 'a' }),
    langChain('AIMessage', { content: '', tool_calls: [{ id: 'x', name: 'bash', args: {} }] }),
    langChain('ToolMessage', { content: 'ok', tool_call_id: 'x' }),
  ],
};

export const DOCUMENTS = {
  'an array': LINES['openai-chat'],
  'a request to Anthropic': {
    model: 'opus',
    system: [text('Be brief.')],
    tools: [{ name: 'bash', input_schema: { type: 'object' } }],
    max_tokens: 100,
    messages: LINES.anthropic,
  },
  'a Responses request': { instructions: 'Be brief.', input: LINES['openai-responses'] },
  'a run of a benchmark': [{ reward: 1, traj: LINES['openai-chat'] }],
};
