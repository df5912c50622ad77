// ChatGPT's data export: its messages, and its edits and regenerations as branches.

import { describe, expect, test } from '@jest/globals';
import { dialogue, failures, imported, refusal, testEverydayUse } from './setup.js';

const START = 1_750_000_000;
const text = (...parts) => ({ content_type: 'text', parts });
const message = (role, content, { name, ...more } = {}) => ({
  author: { role, name },
  content: typeof content === 'string' ? text(content) : content,
  recipient: 'all',
  ...more,
});

/** `nodes` are `[id, parent, message]`, oldest first. */
const exported = (nodes, current, more = {}) => ({
  title: 'Trip plans',
  create_time: START,
  conversation_id: 'c-1',
  current_node: current,
  mapping: Object.fromEntries([
    ['root', { id: 'root', parent: null, message: null }],
    ...nodes.map(([id, parent, one], at) => [
      id,
      { id, parent, message: { id, create_time: START + at, ...one } },
    ]),
  ]),
  ...more,
});

const linear = (messages, more) =>
  exported(
    messages.map((one, at) => [`m${at}`, at === 0 ? 'root' : `m${at - 1}`, one]),
    `m${messages.length - 1}`,
    more,
  );

/** In `'q1 a1, a1 q2'`, each list is a chain. A name with `q` is a prompt, and says its name. */
function tree(chains, current) {
  const nodes = chains.split(', ').flatMap((chain) => {
    const ids = chain.split(' ');
    return ids
      .slice(1)
      .map((id, at) => [id, ids[at], message(id[0] === 'q' ? 'user' : 'assistant', id)]);
  });
  return exported(nodes, current);
}

async function branches(session) {
  const names = (await session.all('branches')).map(({ name }) => name);
  const said = await Promise.all(names.map((ref) => session.said({ ref })));
  return Object.fromEntries(names.map((name, at) => [name, said[at].join(' ')]));
}

const python = (code) =>
  message('assistant', { content_type: 'code', text: code }, { recipient: 'python' });
const output = (words, status) =>
  message(
    'tool',
    { content_type: 'execution_output', text: words },
    { name: 'python', metadata: { aggregate_result: { status } } },
  );

const WORK = linear([
  message('system', '', { metadata: { is_visually_hidden_from_conversation: true } }),
  message('user', {
    content_type: 'user_editable_context',
    user_profile: 'I cycle.',
    user_instructions: 'Be brief.',
  }),
  message('user', 'How far is it?'),
  message('assistant', { content_type: 'model_editable_context', model_set_context: '' }),
  message('assistant', {
    content_type: 'thoughts',
    thoughts: [{ summary: 'Plan', content: 'Divide.' }],
  }),
  message('assistant', { content_type: 'reasoning_recap', content: 'Thought for 2s' }),
  python('1/0'),
  output('ZeroDivisionError', 'failed_with_in_kernel_exception'),
  python('84/2'),
  output('42.0', 'success'),
  message('assistant', '42 km.'),
  message('user', 'And the weather?'),
  message(
    'assistant',
    { content_type: 'code', text: 'search("weather")' },
    { recipient: 'browser' },
  ),
  message(
    'tool',
    { content_type: 'tether_quote', title: 'Forecast', text: 'Dry.' },
    { name: 'browser' },
  ),
  message(
    'tool',
    { content_type: 'tether_browsing_display', result: 'Windy.' },
    { name: 'browser' },
  ),
  message('assistant', 'Dry and windy.', { metadata: { model_slug: 'gpt-4o' } }),
]);

describe('messages', () => {
  test('instructions, code and other tools are in the context, and what only the page shows is not', async () => {
    const { session, warnings } = await imported([WORK]);
    expect(await dialogue(session)).toEqual([
      'system: I cycle.\nBe brief.',
      'user: How far is it?',
      'assistant: python=python({"input":"1/0"})',
      'tool python: ZeroDivisionError',
      'assistant: python=python({"input":"84/2"})',
      'tool python: 42.0',
      'assistant: 42 km.',
      'user: And the weather?',
      'assistant: [To browser]\nsearch("weather")',
      'user: [From browser] | Forecast\nDry.',
      'user: [From browser] | Windy.',
      'assistant: Dry and windy.',
    ]);
    expect(await failures(session)).toEqual(['python']);
    expect(warnings).toEqual([]);
    expect((await session.get('context')).state).toEqual({ model: 'gpt-4o' });
    expect(await session.get('')).toMatchObject({
      title: 'Trip plans',
      startedAt: new Date(START * 1000).toISOString(),
    });
  });

  test('the custom instructions of an older export are the system prompt', async () => {
    const metadata = { user_context_message_data: { about_model_message: 'Rhyme.' } };
    const { session } = await imported(
      linear([message('system', '', { metadata }), message('user', 'Hi')]),
    );
    expect(await dialogue(session)).toEqual(['system: Rhyme.', 'user: Hi']);
  });

  test('whatever the export does not hold is a warning', async () => {
    const image = { content_type: 'image_asset_pointer', asset_pointer: 'sediment://file_1' };
    const metadata = { attachments: [{ name: 'a.pdf' }, { name: 'b.png', width: 8 }] };
    const messages = [
      message(
        'user',
        { content_type: 'multimodal_text', parts: [image, 'Compare.'] },
        { metadata },
      ),
      message('tool', '', { name: 'file_search', weight: 1 }),
      message('assistant', { content_type: 'hologram' }),
    ];
    const { session, warnings } = await imported(linear(messages, { gizmo_id: 'g-1' }));
    expect(await dialogue(session)).toEqual([
      'user: [file left out] | [image left out] | Compare.',
    ]);
    expect(warnings).toEqual(
      ['attached files', 'images', '"file_search"', '"hologram"', 'custom GPT'].map((words) =>
        expect.stringContaining(words),
      ),
    );
  });

  testEverydayUse('chatgpt', WORK);
});

describe('versions', () => {
  const FIRST = 'root q1 a1 q2 a2';

  test('edits and regenerations are branches, also inside each other and of the first prompt', async () => {
    const file = tree(`${FIRST}, a1 q2b a2b, q2b a2c, root q1b a1b, q2 a2d`, 'a2');
    const { session, report } = await imported(file);
    const expected = {
      main: 'q1 a1 q2 a2',
      'edit/1': 'q1b a1b',
      'edit/2': 'q1 a1 q2b a2c',
      'edit/3': 'q1 a1 q2 a2d',
      'edit/4': 'q1 a1 q2b a2b',
    };
    expect(await branches(session)).toEqual(expected);
    expect(report).toMatchObject({
      messages: 10,
      added: 10,
      branches: Object.keys(expected).slice(1),
    });

    expect((await imported(file, session)).report).toMatchObject({ added: 0, forked: false });
    expect(await branches(session)).toEqual(expected);
  });

  test('a later export extends each version, whatever became of the metadata', async () => {
    const { session } = await imported(tree(`${FIRST}, a1 q2b`, 'a2'));
    const later = tree(`${FIRST}, a1 q2b a2b, a2 q3 a3`, 'a3');
    later.mapping.q1.message = { metadata: { new: true }, ...later.mapping.q1.message };
    expect((await imported(later, session)).report).toMatchObject({ added: 3, forked: false });
    expect(await branches(session)).toEqual({
      main: 'q1 a1 q2 a2 q3 a3',
      'edit/1': 'q1 a1 q2b a2b',
    });
  });

  test.each([
    ['a prompt', 'a1 q2b a2b', 'q1 a1 q2b a2b'],
    ['the first prompt', 'root q1b a2b', 'q1b a2b'],
  ])(
    'main follows a later edit of %s, and an older export does not move it back',
    async (_, edit, now) => {
      const { session } = await imported(tree(FIRST, 'a2'));
      const { warnings } = await imported(tree(`${FIRST}, ${edit}`, 'a2b'), session);
      expect(warnings).toEqual([expect.stringContaining('has moved to it')]);
      const expected = { main: now, 'edit/1': 'q1 a1 q2 a2' };
      expect(await branches(session)).toEqual(expected);

      const older = await imported(tree(FIRST, 'a2'), session);
      expect(older.warnings).toEqual([expect.stringContaining('restore to e4')]);
      expect(await branches(session)).toEqual(expected);
    },
  );

  test('main goes back and forth between stored versions, and stores nothing twice', async () => {
    const both = `${FIRST}, a1 q2b a2b`;
    const { session } = await imported(tree(both, 'a2'));
    expect((await imported(tree(both, 'a2b'), session)).report.added).toBe(0);
    expect(await session.said()).toEqual(['q1', 'a1', 'q2b', 'a2b']);

    const { report } = await imported(tree(`${both}, a2 q3, a2b q3b`, 'q3'), session);
    expect(report.added).toBe(2);
    expect(await branches(session)).toEqual({
      main: 'q1 a1 q2 a2 q3',
      'edit/1': 'q1 a1 q2b a2b q3b',
      'edit/2': 'q1 a1 q2 a2',
    });
  });

  test.each([
    ['an edit', tree('root q1 a1 q2 a2, a1 q3 a3', 'a3'), 'q1 a1 q3 a3'],
    ['an earlier message', tree('root q1 a1 q2 a2', 'a1'), 'q1 a1'],
  ])(
    'when %s has become current, main moves to it and the answer says so',
    async (_, later, main) => {
      const { session } = await imported(tree('root q1 a1 q2 a2', 'a2'));
      const answer = await session.post('import', { ...later, title: 'Renamed' });
      const { head, title } = await session.get('');
      expect({ ...answer, title }).toMatchObject({ branch: 'main', head, title: 'Renamed' });
      expect(await branches(session)).toEqual({ main, 'edit/1': 'q1 a1 q2 a2' });
    },
  );

  test('a later export that only has another title renames the session', async () => {
    const file = tree('root q1 a1', 'a1');
    const { session } = await imported(file);
    const { revision } = await session.post('import', { ...file, title: 'Renamed' });
    expect((await session.get('')).title).toBe('Renamed');
    expect(await session.post('import', { ...file, title: 'Renamed' })).toMatchObject({ revision });
  });

  test('work on main is never moved aside, and a merged copy is not taken for its original', async () => {
    const both = `${FIRST}, a1 q2b a2b`;
    const { session } = await imported(tree(both, 'a2'));
    await session.merge(['edit/1'], { strategy: 'verbatim' });
    const { branch } = await imported(tree(`${both}, a2b q3b, a2 q3`, 'q3'), session);
    expect(branch).toBe('import/1');
    expect(await branches(session)).toEqual({
      main: 'q1 a1 q2 a2 q2b a2b',
      'edit/1': 'q1 a1 q2b a2b q3b',
      'import/1': 'q1 a1 q2 a2 q3',
    });
  });

  test('importing again does not undo a restore', async () => {
    const file = tree(`${FIRST}, a1 q2b`, 'a2');
    const { session } = await imported(file);
    for (const [ref, said] of [
      ['e2', 'q1 a1'],
      ['edit/1', 'q1 a1 q2b'],
    ]) {
      await session.restore(ref);
      expect((await imported(file, session)).warnings).toHaveLength(1);
      expect((await session.said()).join(' ')).toBe(said);
    }
  });

  test('a message whose text has changed goes to a new branch', async () => {
    const { session } = await imported(tree(FIRST, 'a2'));
    const later = tree(FIRST, 'a2');
    later.mapping.a2.message.content = text('a2, finished');
    await imported(later, session);
    expect(await branches(session)).toEqual({
      main: 'q1 a1 q2 a2',
      'import/1': 'q1 a1 q2 a2, finished',
    });
  });

  test('a stale fence stops the import before any version is stored', async () => {
    const { session } = await imported(tree(FIRST, 'a2'));
    const { code } = await refusal(tree(`${FIRST}, a1 q2b`, 'a2'), session, '?ifVersion=0');
    expect(code).toBe('stale_write');
    expect(Object.keys(await branches(session))).toEqual(['main']);
  });

  test('a conversation may be deeper than the call stack', async () => {
    const ids = Array.from({ length: 12_000 }, (_, at) => `${at % 2 ? 'a' : 'q'}${at}`);
    const { report } = await imported(tree(`root ${ids.join(' ')}`, ids.at(-1)));
    expect(report.added).toBe(ids.length);
  });
});

describe('a damaged tree', () => {
  test.each([
    [
      'a missing parent',
      tree('root q1, lost q2 a2', 'a2'),
      ['q2', 'a2'],
      '"lost", which is not in the file',
    ],
    [
      'a missing current node',
      tree('root q1 a1, q1 a2', 'gone'),
      ['q1', 'a2'],
      '"gone", is not in the file',
    ],
    ['no current node', tree('root q1 a1, q1 a2', null), ['q1', 'a2'], 'the newest is taken'],
  ])('%s is a warning', async (_, file, said, words) => {
    const { session, warnings } = await imported(file);
    expect(await session.said()).toEqual(said);
    expect(warnings).toEqual([expect.stringContaining(words)]);
  });

  test('a cycle, or a message that does not fit, refuses the file', async () => {
    expect((await refusal(tree('root q0, a1 q1 a1', 'a1'))).detail).toContain(
      'mapping has a cycle',
    );
    const file = tree('root q1 a1, q1 a2', 'a1');
    file.mapping.a2.message.author.role = 'critic';
    expect((await refusal(file)).detail).toContain(
      'mapping["a2"].message.author.role must be one of',
    );
  });
});
