// How the lines of each tool's log become a conversation.

import { beforeAll, describe, expect, test } from '@jest/globals';
import { Deployment } from '../support/deployment.js';
import { claude, codex, item, jsonLines, pi } from '../support/log-lines.js';

const UNFINISHED = expect.stringContaining('did not finish');
const ending = (words) => expect.stringMatching(new RegExp(`${words}$`));

let api;
beforeAll(async () => ({ api } = await new Deployment().serve()));

async function imported(lines) {
  const session = api.session();
  return { session, ...(await session.post('import', jsonLines(lines))) };
}

/** A log means the same whether it is imported whole or appended a line at a time. */
const check =
  (format) =>
  async (_, lines, said, notes = []) => {
    const { session, report, ...answer } = await imported(lines);
    expect(answer.format).toBe(format);
    expect(await session.said()).toEqual(said);
    expect(report.notes.map(({ line, kind }) => `${line} ${kind}`)).toEqual(notes);
    expect(String(await session.file())).toBe(jsonLines(lines));

    const mirror = api.session();
    for (const line of lines) await mirror.append([line], { format });
    const [first, second] = await Promise.all([session, mirror].map((one) => one.get('context')));
    for (const field of ['entries', 'tokens', 'state', 'openToolCalls'])
      expect(second[field]).toEqual(first[field]);
  };

describe('claude-code', () => {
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
      [user('a', null), call('x', 'a'), result('rx', 'x'), reply('b', 'rx'), user('c', 'b')].concat(
        [progress('p', 'x'), reply('d', 'p')],
      ),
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
});

describe('pi', () => {
  const { header, line, user, reply, call, result } = pi;
  const start = [header({ version: 3 }), user('a', null), reply('b', 'a')];
  const compaction = (id, parent, fields) =>
    line('compaction', id, parent, { summary: id, ...fields });
  const message = (id, parent, fields) => line('message', id, parent, { message: fields });

  test.each([
    [
      'a branch is left, with a summary',
      [
        ...start,
        user('c', 'b'),
        line('branch_summary', 's', 'b', { summary: 's' }),
        user('d', 's'),
      ],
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
});

describe('codex', () => {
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
      [
        header(''),
        event('user_message', { message: 'a' }),
        event('agent_message', { message: 'b' }),
      ],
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
});
