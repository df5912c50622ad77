// claude.ai's data export.

import { expect, test } from '@jest/globals';
import { dialogue, failures, imported, refusal, testEverydayUse } from './setup.js';

const ROOT = '00000000-0000-4000-8000-000000000000';
const text = (words) => ({ type: 'text', text: words });
const call = (id, input) => ({ type: 'tool_use', id, name: 'search', input });
const result = (id, content, more) => ({ type: 'tool_result', tool_use_id: id, content, ...more });

/** `messages` are `[sender, blocks, other fields]`. */
const exported = (messages, more) => ({
  uuid: 'c-1',
  name: 'Tides',
  chat_messages: messages.map(([sender, content, fields], at) => ({
    uuid: `m${at}`,
    sender,
    text: 'This block is not supported on your current device yet.',
    content,
    created_at: `2025-05-01T10:00:0${at}.000000Z`,
    ...fields,
  })),
  ...more,
});

const WORK = exported([
  [
    'human',
    [text('Read this.')],
    {
      attachments: [{ file_name: 'a.txt', extracted_content: 'High at 6.' }],
      files: [{ file_name: 'a.txt' }],
    },
  ],
  [
    'assistant',
    [
      { type: 'thinking', thinking: 'I should check.' },
      text('Checking.'),
      call('t1', { q: 'tide' }),
      result('t1', [text('Timed out.')], { is_error: true }),
      call('t2', { q: 'tides' }),
      result('t2', [
        { type: 'knowledge', title: 'Table', url: 'https://tides.example', text: '06:02' },
      ]),
      { type: 'token_budget' },
      text('It is right.'),
    ],
  ],
  ['human', [], { text: 'Thanks.' }],
  ['assistant', [text('You are welcome.')]],
]);

test('a reply that holds calls and results becomes a message for each step', async () => {
  const { session, warnings } = await imported([WORK]);
  expect(await dialogue(session)).toEqual([
    'user: [Attachment: a.txt]\nHigh at 6. | Read this.',
    'assistant: Checking. | t1=search({"q":"tide"})',
    'tool t1: Timed out.',
    'assistant: t2=search({"q":"tides"})',
    'tool t2: Table\nhttps://tides.example\n06:02',
    'assistant: It is right.',
    'user: Thanks.',
    'assistant: You are welcome.',
  ]);
  expect(await failures(session)).toEqual(['t1']);
  expect(warnings).toEqual([]);
  expect(await session.get('')).toMatchObject({
    title: 'Tides',
    startedAt: '2025-05-01T10:00:00.000Z',
  });
});

test('calls without ids are answered in their order', async () => {
  const blocks = [
    call(null, { n: 1 }),
    call(null, { n: 2 }),
    result(null, [text('One')]),
    result(null, [text('Two')]),
  ];
  const { session } = await imported(
    exported([
      ['human', [text('Go')]],
      ['assistant', blocks],
    ]),
  );
  expect((await dialogue(session)).slice(1)).toEqual([
    'assistant: call_0=search({"n":1}) | call_1=search({"n":2})',
    'tool call_0: One',
    'tool call_1: Two',
  ]);
});

test('parents make branches, and the current leaf or else the newest is main', async () => {
  const messages = [
    ['human', [text('q')], { parent_message_uuid: ROOT }],
    ['assistant', [text('first')], { parent_message_uuid: 'm0' }],
    ['assistant', [text('retry')], { parent_message_uuid: 'm0' }],
  ];
  const guessed = await imported(exported(messages));
  expect(await guessed.session.said()).toEqual(['q', 'retry']);
  expect(await guessed.session.said({ ref: 'edit/1' })).toEqual(['q', 'first']);
  expect(guessed.warnings).toEqual([expect.stringContaining('the newest is taken')]);

  const named = await imported(exported(messages, { current_leaf_message_uuid: 'm1' }));
  expect([await named.session.said(), named.warnings]).toEqual([['q', 'first'], []]);
});

test('files, withheld pages and retries without parents are warnings', async () => {
  const page = { type: 'knowledge', title: 'Table', is_missing: false };
  const { warnings } = await imported(
    exported([
      ['human', [text('See')], { files: [{ file_name: 'map.png' }] }],
      ['assistant', [call('t1', {}), result('t1', [page])]],
      ['assistant', [text('A map.')]],
    ]),
  );
  expect(warnings).toEqual(
    ['images', 'Edits and retries', 'search results'].map((words) =>
      expect.stringContaining(words),
    ),
  );
});

test('a repeated id refuses the file', async () => {
  const file = exported([
    ['human', [text('q')]],
    ['assistant', [text('a')], { uuid: 'm0' }],
  ]);
  expect((await refusal(file)).detail).toBe(
    'The file is claude-ai, but chat_messages has the id "m0" twice.',
  );
});

testEverydayUse('claude-ai', WORK);
