import { expect, test } from '@jest/globals';
import { codex, item } from '../support/log-lines.js';
import { check, imported } from './tool-logs-setup.js';

const { header, line, event, prompt, reply } = codex;
const items = (...all) => all.map(codex.item);
const INJECTED = '<environment_context>/work</environment_context>';
const start = [header('Be Codex.'), ...prompt('a'), ...reply('b')];
const compacted = line('compacted', {
  message: 's',
  replacement_history: [
    item.message('user', 'a'),
    { type: 'compaction', encrypted_content: 'gAAA' },
  ],
});

test.each([
  [
    'a message and its event count once, even when it is said twice',
    [...start, ...reply('b'), ...prompt('a'), ...prompt('a')],
    ['a', 'b', 'b', 'a', 'a'],
  ],
  [
    'an item has a citation that its event lacks',
    [...start.slice(0, -1), reply('b\n<oai-mem-citation>x</oai-mem-citation>')[1]],
    ['a', 'b\n<oai-mem-citation>x</oai-mem-citation>'],
  ],
  [
    'some messages are only events',
    [header(''), event('user_message', { message: 'a' }), event('agent_message', { message: 'b' })],
    ['a', 'b'],
  ],
  [
    "a reply's items come after all its events",
    [header(''), ...prompt('a'), reply('b')[0], ...items(item.reasoning), reply('b')[1]],
    ['a', 'b'],
  ],
  [
    'parallel calls, a search without an output, and outputs of every shape',
    start.concat(
      items(item.reasoning, item.call('x'), { type: 'web_search_call', action: {} }),
      items({ type: 'custom_tool_call', call_id: 'y', name: 'apply_patch', input: '*** Begin' }),
      items(
        item.output('y', [{ type: 'input_text', text: 'ry' }]),
        item.output('x', { content: 'rx' }),
      ),
    ),
    ['a', 'b', 'call x', 'call y', 'ry', 'rx'],
  ],
  [
    'a compaction replaces the history',
    [...start, compacted, ...prompt('c')],
    ['a', 's', 'c'],
    ['6 compaction'],
  ],
  [
    'a rollback counts prompts, not injected context, and undoes a compaction',
    start.concat(prompt('c'), compacted, items(item.message('user', INJECTED)), prompt('d'), [
      event('thread_rolled_back', { num_turns: 2 }),
      ...prompt('e'),
    ]),
    ['a', 'b', 'e'],
    ['8 compaction', '12 rewind'],
  ],
])('%s', check('codex'));

test("the items stand for their events, and a fork's own header gives the system prompt", async () => {
  const { session } = await imported([
    header('Own.'),
    ...start,
    line('turn_context', { model: 'gpt' }),
  ]);
  const { messages, state } = await session.get('context');
  expect(messages).toEqual(items(item.message('user', 'a'), item.message('assistant', 'b')));
  expect(state).toEqual({ system: 'Own.', model: 'gpt' });
});
