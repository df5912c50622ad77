import { expect, test } from '@jest/globals';
import { pi } from '../support/log-lines.js';
import { check, imported } from './tool-logs-setup.js';

const ending = (words) => expect.stringMatching(new RegExp(`${words}$`));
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
    ['a', 'b', 'I ran: ls\nno\n(exit code 2)', 'f', 'g'],
  ],
])('%s', check('pi'));

test('a line with an unknown role, or with no type, is reported', async () => {
  const odd = [message('c', 'b', { role: 'robot' }), line({ toString: 1 }, 'd', 'c')];
  const { session, report } = await imported([...start, ...odd, user('e', 'd')]);
  expect(report.notes.map(({ kind }) => kind)).toEqual(['unreadable', 'unreadable']);
  expect(await session.said()).toEqual(['a', 'b', 'e']);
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
