import { describe, expect, test } from '@jest/globals';
import { Deployment } from '../../support/deployment.js';
import { folderWith } from '../../support/logs/log-folders.js';
import { claude, jsonLines } from '../../support/log-lines.js';
import { check, imported } from './setup.js';

const UNFINISHED = expect.stringContaining('did not finish');
const { user, reply, thinking, call, result, progress, boundary, summary, title } = claude;
const start = [user('a', null), reply('b', 'a')];
const side = { isSidechain: true };

test.each([
  [
    'parallel calls hang under each other, and their results come in any order',
    [user('a', null), thinking('t', 'a', 'm'), call('x', 't', 'm'), call('y', 'x', 'm')].concat([
      result('ry', 'y'),
      progress('p', 'x'),
      result('rx', 'x'),
      reply('b', 'p'),
    ]),
    ['a', 'call x', 'call y', 'ry', 'rx', 'b'],
  ],
  [
    'a result comes in the middle of a reply',
    [user('a', null), call('x', 'a', 'm'), call('y', 'x', 'm'), result('rx', 'x')].concat([
      call('z', 'rx', 'm'),
      result('ry', 'y'),
      result('rz', 'z'),
    ]),
    ['a', 'call x', 'call y', 'call z', 'rx', 'ry', 'rz'],
  ],
  [
    'a notice comes between two results',
    [user('a', null), call('x', 'a', 'm'), call('y', 'x', 'm'), result('rx', 'x')].concat([
      user('skill', 'rx', { isMeta: true }),
      result('ry', 'y'),
    ]),
    ['a', 'call x', 'call y', 'rx', 'ry', 'skill'],
  ],
  [
    'a reply hangs under the progress of a call that is long over',
    [user('a', null), call('x', 'a'), result('rx', 'x'), reply('b', 'rx'), user('c', 'b')].concat([
      progress('p', 'x'),
      reply('d', 'p'),
    ]),
    ['a', 'call x', 'rx', 'b', 'c', 'd'],
  ],
  [
    'commands share a parent, and are no rewind',
    [...start, user('meta', 'b', { isMeta: true })].concat([
      user('c', 'meta', { content: '<command-name>/cost</command-name>' }),
      user('d', 'meta'),
    ]),
    ['a', 'b', 'meta', '<command-name>/cost</command-name>', 'd'],
  ],
  [
    'a rewind leaves a prompt and its reply',
    [...start, progress('p', 'b'), user('c', 'p'), reply('d', 'c'), user('e', 'p')],
    ['a', 'b', 'e'],
    ['6 rewind'],
  ],
  [
    'a rewind begins with a line that is no message',
    [...start, user('c', 'b'), reply('d', 'c'), progress('p', 'b'), user('e', 'p')],
    ['a', 'b', 'e'],
    ['6 rewind'],
  ],
  [
    'a rewind to one of two parallel results keeps both',
    [user('a', null), call('x', 'a', 'm'), call('y', 'x', 'm'), result('rx', 'x')].concat([
      result('ry', 'y'),
      reply('b', 'ry'),
      user('c', 'rx'),
    ]),
    ['a', 'call x', 'call y', 'rx', 'ry', 'c'],
    ['7 rewind'],
  ],
  [
    'the path that a rewind left is taken up again',
    [...start, user('c', 'b'), user('d', 'b'), reply('e', 'c')],
    ['a', 'b', 'c', 'e'],
    ['4 rewind'],
  ],
  ['a second root starts afresh', [...start, user('c', null)], ['c'], ['3 rewind']],
  [
    'a compaction, whose logical parent is missing',
    [...start, boundary('k', 'gone'), summary('s', 'k'), reply('c', 's')],
    ['s', 'c'],
    ['3 bridged', '4 compaction'],
  ],
  [
    'a compaction preserves a segment, and its lines are written again',
    [...start, user('c', 'b'), reply('d', 'c')].concat([
      boundary('k', 'd', { preservedSegment: { headUuid: 'c', tailUuid: 'd' } }),
      summary('s', 'k'),
      ...start,
      user('e', 'b'),
    ]),
    ['s', 'c', 'd', 'e'],
    ['6 compaction', '7 repeat'],
  ],
  [
    'a rewind goes back before a compaction',
    [...start, user('c', 'b'), boundary('k', 'c'), summary('s', 'k'), user('d', 'b')],
    ['a', 'b', 'd'],
    ['5 compaction', '6 rewind'],
  ],
  [
    'lines are replayed from another folder',
    [...start, ...start.map((line) => ({ ...line, cwd: '/other' })), user('c', 'b')],
    ['a', 'b', 'c'],
    ['3 repeat'],
  ],
  [
    'different lines share a uuid',
    [
      user('u', null, { content: 'a' }),
      reply('b', 'u'),
      user('u', 'b', { content: 'c' }),
      reply('d', 'u'),
    ],
    ['a', 'b', 'c', 'd'],
  ],
  [
    'a parent is missing, or comes later',
    [user('a', null), user('c', 'b'), reply('e', 'p'), progress('p', 'c')],
    ['a', 'c', 'e'],
    ['2 bridged'],
  ],
  [
    'sub-agents write in the same file',
    [
      user('a', null),
      call('x', 'a'),
      user('s', null, side),
      reply('t', 's', 't', side),
      result('rx', 'x'),
    ],
    ['a', 'call x', 'rx'],
    ['3 sidechain'],
  ],
  ["a sub-agent's own file", [user('s', null, side), reply('t', 's', 't', side)], ['s', 't']],
  [
    'a request failed, and a call is in flight',
    [user('a', null), reply('529', 'a', 'e', { isApiErrorMessage: true }), call('x', '529')],
    ['a', 'call x', UNFINISHED],
  ],
  [
    'the user types while a tool runs',
    [user('a', null), call('x', 'a'), result('rx', 'x')].concat([
      {
        ...progress('q', 'rx'),
        type: 'attachment',
        attachment: { type: 'queued_command', prompt: 'q' },
      },
      { ...progress('r', 'q'), type: 'attachment', attachment: { type: 'todo_reminder' } },
      reply('b', 'r'),
    ]),
    ['a', 'call x', 'rx', 'q', 'b'],
  ],
  [
    'the user types between two results',
    [user('a', null), call('x', 'a', 'm'), call('y', 'x', 'm'), result('rx', 'x')].concat([
      {
        ...progress('q', 'rx'),
        type: 'attachment',
        attachment: { type: 'queued_command', prompt: 'q' },
      },
      result('ry', 'y'),
    ]),
    ['a', 'call x', 'call y', 'rx', 'ry', 'q'],
  ],
  [
    'a result is written before its call',
    [user('a', null), result('rx', 'x'), call('x', 'a'), reply('b', 'rx'), user('c', 'b')],
    ['a', 'call x', 'rx', 'b', 'c'],
    ['2 bridged'],
  ],
  [
    'a reply is written before its prompt',
    [...start, reply('d', 'c'), user('c', 'b'), user('e', 'd')],
    ['a', 'b', 'd', 'c', 'e'],
    ['3 bridged'],
  ],
  [
    'a rewind within the preserved segment keeps the compaction',
    [...start, user('c', 'b'), reply('d', 'c')].concat([
      boundary('k', 'd', { preservedSegment: { headUuid: 'c', tailUuid: 'd' } }),
      summary('s', 'k'),
      user('e', 'd'),
      reply('f', 'e'),
      user('g', 'd'),
    ]),
    ['s', 'c', 'd', 'g'],
    ['6 compaction', '9 rewind'],
  ],
  [
    "a compaction's summary has been lost",
    [...start, boundary('k', 'b'), user('c', 'lost')],
    ['a', 'b', 'c'],
    ['4 bridged'],
  ],
  ['there are no messages', [title], []],
])('%s', check('claude-code'));

test('the state names the model that replied, and what is outside a message costs no tokens', async () => {
  const { session } = await imported([
    ...start,
    user('c', 'b', { toolUseResult: 'word '.repeat(5000) }),
    reply('d', 'c', 'd', { model: 'haiku' }),
    reply('e', 'd', 'e', { model: '<synthetic>' }),
  ]);
  expect((await session.get('context', { ref: 'id:c' })).state).toEqual({ model: 'opus' });
  const { state, tokens } = await session.get('context');
  expect(state).toEqual({ model: 'haiku' });
  expect(tokens).toBeLessThan(50);
});

test('the graph shows what a rewind left, and that can be forked', async () => {
  const { session } = await imported([...start, user('c', 'b'), reply('d', 'c'), user('e', 'b')]);
  expect((await session.get('graph')).nodes).toMatchObject([
    { id: 'e5', parent: 'e2', folded: 0 },
    { id: 'e4', parent: 'e2', folded: 1, leftBehind: true },
    { id: 'e2', parent: 'e0' },
    { id: 'e0' },
  ]);
  await session.fork('old', 'e4');
  expect(await session.said({ ref: 'old' })).toEqual(['a', 'b', 'c', 'd']);
});

test('maxTokens keeps the last prompt, and does not take a notice for one', async () => {
  const { session } = await imported([
    ...start,
    user('c', 'b'),
    reply('d', 'c'),
    user('notice', 'd', { isMeta: true }),
  ]);
  expect(await session.said({ maxTokens: 1 })).toEqual(['c', 'notice']);
});

test('a message that does not fit still links the lines around it', async () => {
  const lines = [...start, user('c', 'b', { content: 7 }), reply('d', 'c')];
  const { session, report } = await imported(lines);
  expect(report.notes).toMatchObject([
    { line: 3, detail: expect.stringContaining('message.content') },
  ]);
  expect(await session.said()).toEqual(['a', 'b', 'd']);
  expect((await session.all('history')).map(({ preview }) => preview)).toEqual([
    'd',
    'user',
    'b',
    'a',
  ]);
  const refusal = await session.refusal('POST', 'messages', { messages: [lines[2]] });
  expect(refusal.field).toBe('messages[0].message.content');
});

describe('a forked sub-agent', () => {
  const own = { ...side, agentId: 'a1' };
  const fork = [
    { type: 'fork-context-ref', agentId: 'a1', parentSessionId: 's1', parentLastUuid: 'b' },
    user('f1', null, own),
    reply('f2', 'f1', 'f2', own),
  ];

  test("without its parent's log has a warning that names that", async () => {
    const { session, report } = await imported(fork);
    expect(await session.said()).toEqual(['f1', 'f2']);
    expect(report.warnings).toEqual([expect.stringContaining('s1.jsonl')]);
  });

  test('gets the lines that it inherits, and is exported as one conversation', async () => {
    const later = [user('c', 'b'), reply('d', 'c')];
    const folder = folderWith({
      's1.jsonl': jsonLines([...start, ...later]),
      's1/subagents/agent-a1.jsonl': jsonLines(fork),
    });
    const cli = new Deployment({ URL: (await new Deployment().serve()).url });
    await cli.succeed(`import ${folder}/s1/subagents/agent-a1.jsonl`);
    const lines = (await cli.succeed('export')).trim().split('\n').map(JSON.parse);
    expect(lines.filter(({ uuid }) => uuid)).toMatchObject([
      { uuid: 'a', parentUuid: null },
      { uuid: 'b', parentUuid: 'a' },
      { uuid: 'f1', parentUuid: 'b', isSidechain: false },
      { uuid: 'f2', parentUuid: 'f1', isSidechain: false },
    ]);
  });

  test("goes on from its parent's lines, among which other sub-agents stay aside", async () => {
    const other = user('s', null, { ...side, agentId: 'a0' });
    const { session, report } = await imported([...start, other, ...fork]);
    expect(await session.said()).toEqual(['a', 'b', 'f1', 'f2']);
    expect(report.warnings).toBeUndefined();
  });
});
