import { describe, expect, test } from '@jest/globals';
import { codex, item } from '../../support/log-lines.js';
import { check, imported } from './setup.js';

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

const ofKind = (kind, message) => ({
  ...message,
  internal_chat_message_metadata_passthrough: { content_item_kinds: [kind] },
});
const TOOLS = [
  { type: 'namespace', name: 'functions', tools: [{ type: 'function', name: 'wait' }] },
];
const opening = [
  { type: 'additional_tools', role: 'developer', tools: TOOLS },
  ofKind('model.base_instructions', item.message('developer', 'Be Codex.')),
];

async function chatOf(session) {
  const { messages } = await session.get('context', { for: 'openai-chat' });
  return messages.map(({ role, content }) => `${role}: ${content}`);
}

describe('tools and instructions that are sent as items', () => {
  test('become the state, so a provider gets them once', async () => {
    const { session } = await imported([header('Be Codex.'), ...items(...opening), ...prompt('a')]);
    expect((await session.get('context')).state).toEqual({ system: 'Be Codex.', tools: TOOLS });
    expect(await chatOf(session)).toEqual(['system: Be Codex.', 'user: a']);
    const { tools } = await session.get('context', { for: 'anthropic' });
    expect(tools.map(({ name }) => name)).toEqual(['wait']);
  });

  test('do not replace the first tools when they come later', async () => {
    const more = {
      ...codex.item({ ...opening[0], tools: [{ type: 'function', name: 'more' }] }),
      metadata: { history_sequence: 9 },
    };
    const { session } = await imported([header(''), ...items(...opening), ...prompt('a'), more]);
    const { messages, state } = await session.get('context');
    expect([state.tools, messages.at(-1)]).toEqual([TOOLS, more]);
  });
});

describe('a compaction', () => {
  const history = [
    ...opening,
    item.message('user', 'a'),
    item.message('developer', 'Ask before you delete.'),
    item.message('user', INJECTED),
    item.call('x'),
    item.output('x'),
    ofKind('compaction.summary', item.message('user', 'The parser is sound.')),
  ];
  const lines = [...start, line('compacted', { message: 's', replacement_history: history })];

  test('reaches a provider as the messages that Codex kept', async () => {
    expect(await chatOf((await imported(lines)).session)).toEqual([
      'system: Be Codex.',
      'user: a',
      'system: Ask before you delete.',
      `user: ${INJECTED}`,
      'assistant: null',
      'tool: x done',
      'user: The parser is sound.',
    ]);
  });

  test('sets the tools that its history starts with', async () => {
    const { session } = await imported(lines);
    expect((await session.get('context')).state.tools).toEqual(TOOLS);
  });

  test("is summarised without Codex's rules and surroundings", async () => {
    const { session } = await imported([...lines, ...prompt('c'), ...reply('d')]);
    await session.compact({ keepTokens: 1 });
    const said = (await session.said()).join();
    expect(said).toContain('The parser is sound.');
    expect(said).not.toMatch(/Ask before|context/);
  });
});

test.each([
  ['an encrypted summary', compacted, 'encrypted summary'],
  ['a compaction of an older Codex', line('compacted', { message: 's' }), 'earlier prompts'],
  ['a damaged compaction', line('compacted', { replacement_history: [7] }), 'cannot be read'],
  ['a type of line that is not known', line('telepathy', {}), '"telepathy"'],
  ['a type of item that is not known', codex.item({ type: 'hunch' }), '"hunch"'],
  [
    'an encrypted message of another agent',
    line('inter_agent_communication', { content: '', encrypted_content: 'gAAA' }),
    'another agent',
  ],
  [
    'an output that Codex shortens',
    { ...codex.item(item.output('x')), metadata: { fallback_token_limit_override: 1 } },
    'shortens',
  ],
])('%s is warned of', async (_, odd, words) => {
  const { report } = await imported([...start, odd]);
  expect(report.warnings).toEqual([expect.stringContaining(words)]);
});

test('newer bookkeeping is no message and no warning, but mail from another agent is a message', async () => {
  const { session, report } = await imported([
    ...start,
    line('world_state', { full: true, state: {} }),
    line('token_usage_record', {}),
    line('inter_agent_communication', { author: '/root/tests', content: 'They pass.' }),
  ]);
  expect(report.warnings).toBeUndefined();
  expect(await session.said()).toEqual(['a', 'b', 'They pass.']);
});

test('an output that answers no call keeps its text', async () => {
  const output = { type: 'function_call_output', name: 'notify', output: 'build done' };
  const all = [item.message('user', 'a'), output];
  for (const lines of [all, [header(''), ...items(...all)]]) {
    const { session } = await imported(lines);
    expect(await session.said()).toEqual(['a', 'Output of the tool notify:', 'build done']);
  }
});

const script = (how, printed) =>
  [`Script ${how}\nWall time 0.1 seconds\nOutput:\n`, printed].map((text) => ({
    type: 'input_text',
    text,
  }));

test.each([
  ['Chunk ID: 1\nWall time: 1 seconds\nProcess exited with code 2\nOutput:\n', true],
  ['Chunk ID: 1\nProcess exited with code 0\nOutput:\nProcess exited with code 2\n', false],
  ['Chunk ID: 1\nProcess running with session ID 7\nOutput:\n', false],
  ['Exit code: 1\nWall time: 1 seconds\nOutput:\n', true],
  ['{"output":"","metadata":{"exit_code":127}}', true],
  ['{"output":"Error","metadata":{"exit_code":0}}', false],
  [script('failed', 'Script error:\nno such cell'), true],
  [script('completed', '{"chunk_id":"1","exit_code":3,"output":""}'), true],
  [script('completed', '{"chunk_id":"1","exit_code":0,"output":""}'), false],
])('the output %j says whether its call failed: %s', async (output, failed) => {
  const { session } = await imported([
    ...start,
    ...items(item.call('x'), item.output('x', output)),
  ]);
  const { messages } = await session.get('context', { for: 'anthropic' });
  expect(messages.at(-1).content[0].is_error ?? false).toBe(failed);
});

describe('the title', () => {
  const titleOf = async (lines) => (await (await imported(lines)).session.get('')).title;

  test("is the thread's name", async () => {
    const named = event('thread_name_updated', { thread_name: 'Uploads' });
    expect(await titleOf([...start, named])).toBe('Uploads');
  });

  test("is otherwise the user's own first words, though a provider gets the whole prompt", async () => {
    const words = '# Files mentioned by the user:\n\n## a.ts\n\n## My request for Codex:\nFix it.';
    const unlisted = ofKind('plugins.advice', item.message('user', 'Try a plugin.'));
    const lines = [
      header(''),
      ...items(item.message('user', INJECTED), unlisted),
      ...prompt(words),
    ];
    expect(await titleOf(lines)).toBe('Fix it.');
    expect(await (await imported(lines)).session.said()).toEqual([
      INJECTED,
      'Try a plugin.',
      words,
    ]);
  });
});
