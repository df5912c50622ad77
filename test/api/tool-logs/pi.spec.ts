import { expect, test } from '@jest/globals';
import { jsonLines, pi } from '../../support/log-lines.js';
import { check, imported } from './setup.js';

const ending = (words) => expect.stringMatching(new RegExp(`<summary>\n${words}\n?</summary>$`));
const { header, line, user, reply, call, result } = pi;
const start = [header({ version: 3 }), user('a', null), reply('b', 'a')];
const compaction = (id, parent, fields) =>
  line('compaction', id, parent, { summary: id, ...fields });
const message = (id, parent, fields) => line('message', id, parent, { message: fields });

test.each([
  [
    'a branch is left, with a summary',
    [...start, user('c', 'b'), line('branch_summary', 's', 'b', { summary: 's' }), user('d', 's')],
    ['a', 'b', ending('s'), 'd'],
    ['5 rewind'],
  ],
  [
    'the leaf is the last entry, of any type',
    [...start, user('c', 'b'), line('label', 'l', 'b', { targetId: 'a' })],
    ['a', 'b'],
    ['5 rewind'],
  ],
  [
    'OpenClaw moves the leaf, and writes beside it',
    [...start, user('c', 'b'), line('leaf', 'l', 'c', { targetId: 'b' })].concat([
      { ...user('x', 'c'), appendMode: 'side' },
      user('d', 'b'),
    ]),
    ['a', 'b', 'd'],
    ['5 rewind', '6 sidechain'],
  ],
  [
    'the latest compaction comes first, and an older one does not part a call from its result',
    [
      ...start,
      call('x', 'b'),
      compaction('k1', 'x', { firstKeptEntryId: 'b' }),
      result('rx', 'k1', 'x'),
    ].concat([user('c', 'rx'), compaction('k2', 'c', { firstKeptEntryId: 'x' })]),
    [ending('k2'), 'call x', 'rx', 'c'],
    ['5 compaction', '8 compaction'],
  ],
  [
    'a compaction keeps nothing if its first kept entry is not on the path',
    [...start, compaction('k', 'b', { firstKeptEntryId: 'gone' })],
    [ending('k')],
    ['4 compaction'],
  ],
  [
    'version 1 counts its entries from the header',
    [
      header(),
      ...pi.withoutIds([
        user('a'),
        reply('b'),
        user('c'),
        compaction('k', '', { firstKeptEntryIndex: 2 }),
      ]),
    ],
    [ending('k'), 'b', 'c'],
    ['5 compaction'],
  ],
  [
    'OpenClaw logs what it has delivered',
    [
      ...start,
      call('x', 'b'),
      reply('copy', 'x', { provider: 'openclaw', model: 'delivery-mirror' }),
      result('rx', 'copy', 'x'),
    ],
    ['a', 'b', 'call x', 'rx'],
  ],
  [
    'a compaction holds a copy of the messages that it keeps',
    [
      ...start,
      user('c', 'b'),
      compaction('k', 'c', { retainedTail: [start[2].message, user('c').message] }),
    ],
    [ending('k'), 'b', 'c'],
    ['5 compaction'],
  ],
  [
    'the first kept line has been lost',
    [...start, reply('d', 'lost'), compaction('k', 'd', { firstKeptEntryId: 'lost' })],
    [ending('k'), 'd'],
    ['4 bridged', '5 compaction'],
  ],
  [
    'replies were aborted',
    [
      ...start,
      call('x', 'b', { stopReason: 'aborted' }),
      reply('y', 'x', { content: [], stopReason: 'error' }),
      user('c', 'y'),
    ],
    ['a', 'b', 'c'],
  ],
  [
    "the user's commands and extensions' messages count, unless they are excluded",
    [
      ...start,
      message('c', 'b', { role: 'bashExecution', command: 'ls', output: 'no', exitCode: 2 }),
      message('d', 'c', { role: 'bashExecution', command: 'env', excludeFromContext: true }),
      line('custom', 'e', 'd', { customType: 'model-snapshot' }),
      line('custom_message', 'f', 'e', { content: 'f' }),
      message('g', 'f', { role: 'hookMessage', content: 'g' }),
    ],
    ['a', 'b', 'Ran `ls`\n```\nno\n```\n\nCommand exited with code 2', 'f', 'g'],
  ],
  [
    'a command was cancelled or its output was cut, content is null, and a summary is empty',
    [
      ...start,
      message('c', 'b', { role: 'bashExecution', command: 'cat', cancelled: true, exitCode: 1 }),
      message('d', 'c', {
        role: 'bashExecution',
        command: 'yes',
        output: 'y',
        truncated: true,
        fullOutputPath: '/y',
      }),
      message('e', 'd', { role: 'assistant', content: null }),
      line('branch_summary', 'f', 'e', { summary: '' }),
    ],
    [
      'a',
      'b',
      'Ran `cat`\n(no output)\n\n(command cancelled)',
      'Ran `yes`\n```\ny\n```\n\n[Output truncated. Full output: /y]',
    ],
  ],
])('%s', check('pi'));

test('a line with an unknown role, or with no type, is reported', async () => {
  const odd = [message('c', 'b', { role: 'robot' }), line({ toString: 1 }, 'd', 'c')];
  const { session, report } = await imported([...start, ...odd, user('e', 'd')]);
  expect(report.notes.map(({ kind }) => kind)).toEqual(['unreadable', 'unreadable']);
  expect(await session.said()).toEqual(['a', 'b', 'e']);
});

test('a message in a line of an unknown type gets a warning', async () => {
  const { report } = await imported([...start, { ...user('c', 'b'), type: 'draft' }]);
  expect(report.warnings).toEqual([expect.stringContaining('"draft"')]);
});

test("the model and the thinking level follow the path, and a caller's own state stays", async () => {
  const { session } = await imported([
    ...start,
    line('model_change', 'm1', 'b', { modelId: 'first' }),
    line('thinking_level_change', 't', 'm1', { thinkingLevel: 'high' }),
    line('model_change', 'm2', 't', { modelId: 'second' }),
    user('c', 'm1'),
  ]);
  const stateAt = async (ref) => (await session.get('context', { ref })).state;
  expect(await stateAt('id:m2')).toEqual({
    model: 'second',
    settings: { thinkingLevel: 'high' },
  });
  expect(await stateAt('main')).toEqual({ model: 'first' });
  await session.call('PATCH', 'state', { state: { contextWindow: 9000 } });
  await session.append([user('d', 'm1')]);
  expect(await stateAt('main')).toEqual({ model: 'first', contextWindow: 9000 });
});

const tool = (name) => ({ name, description: name, parameters: { type: 'object' } });
const system = (id, parent, fields) =>
  message(id, parent, { role: 'system', content: '', ...fields });
const prompted = [
  header({ version: 3 }),
  system('s1', null, {
    sections: { role: 'Role', rules: 'Rules', cwd: 'Here' },
    toolsAdded: [tool('read'), tool('bash')],
  }),
  user('a', 's1'),
  reply('b', 'a'),
  system('s2', 'b', {
    content: 'Extra',
    sections: { role: 'New role', rules: null },
    toolsRemoved: [{ name: 'read' }],
    toolsAdded: [tool('edit')],
  }),
  user('c', 's2'),
  reply('d', 'c'),
];
const FIRST = { system: ['Role\n\nRules\n\nHere'], tools: ['read', 'bash'] };
const SECOND = { system: ['Extra\n\nNew role\n\nHere'], tools: ['bash', 'edit'] };
const whole = { systemMessage: { role: 'system', content: 'Whole', toolsAdded: [tool('ls')] } };

async function promptOf(session) {
  const { messages, tools = [] } = await session.get('context', { for: 'openai-chat' });
  return {
    system: messages.filter(({ role }) => role === 'system').map(({ content }) => content),
    tools: tools.map((one) => one.function.name),
  };
}

test.each([
  ['system messages change it', [], SECOND],
  ['a rewind takes a change back', [user('e', 'b')], FIRST],
  [
    'a change after a rewind builds on the earlier prompt',
    [system('s3', 'b', { sections: { cwd: null } })],
    { ...FIRST, system: ['Role\n\nRules'] },
  ],
  [
    'a compaction replaces it',
    [
      compaction('k', 'd', { firstKeptEntryId: 'b', ...whole }),
      system('s3', 'k', { content: 'More' }),
    ],
    { system: ['Whole\n\nMore'], tools: ['ls'] },
  ],
])('the prompt and the tools: %s', async (_, more, expected) => {
  const lines = [...prompted, ...more];
  const { session, report } = await imported(lines);
  expect(await promptOf(session)).toEqual(expected);
  expect(report.notes.filter(({ kind }) => kind === 'unreadable')).toEqual([]);
  expect(String(await session.file())).toBe(jsonLines(lines));

  const { session: mirror } = await imported(lines.slice(0, 2));
  for (const next of lines.slice(2)) await mirror.append([next]);
  expect(await promptOf(mirror)).toEqual(expected);
});

test('Anthropic is sent the prompt once, and the tools', async () => {
  const { session } = await imported(prompted);
  const { system, tools, messages } = await session.get('context', { for: 'anthropic' });
  expect(system.map(({ text }) => text)).toEqual(['Extra', 'New role', 'Here']);
  expect(tools.map(({ name }) => name)).toEqual(SECOND.tools);
  expect(messages.map(({ role }) => role)).toEqual(['user', 'assistant', 'user', 'assistant']);
});

test('a rewind takes a change of the prompt back even if a caller has changed the state', async () => {
  const { session } = await imported(prompted);
  await session.call('PATCH', 'state', { state: { contextWindow: 9000 } });
  await session.append([reply('e', 'a', { model: 'other' })]);
  expect(await promptOf(session)).toEqual(FIRST);
  expect((await session.get('context')).state).toMatchObject({
    contextWindow: 9000,
    model: 'other',
  });
});

test("the prompt outlasts Anabranch's compaction and a merge, also in an export", async () => {
  const exported = async ({ session }) =>
    (
      await imported(
        String(await session.file())
          .trim()
          .split('\n')
          .map(JSON.parse),
      )
    ).session;
  const compacted = await imported(prompted);
  await compacted.session.compact({ summary: 'Short.' });
  expect(await promptOf(compacted.session)).toEqual(SECOND);
  expect(await promptOf(await exported(compacted))).toEqual(SECOND);

  const merged = await imported(prompted);
  await merged.session.append([{ role: 'user', content: 'x' }], { format: 'openai-chat' });
  await merged.session.append([
    compaction('k', 'd', whole),
    system('s3', 'k', { content: 'More' }),
  ]);
  expect(await promptOf(await exported(merged))).toEqual({
    system: ['Whole\n\nMore'],
    tools: ['ls'],
  });
});
