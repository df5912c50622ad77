import { describe, expect, test } from '@jest/globals';
import { approvalsOf, withdraw } from './approvals.js';
import { hashOf } from './chat.js';
import { onInbound } from './inbound.js';
import { entriesToAppend } from './plan.js';
import { checkVersion } from './private-api.js';
import { withoutSuffix } from './protocol.js';
import { commandIn, forChat } from './replies.js';
import { Service } from './service.js';

/** Q is a prompt, A a reply, X a command, C a compaction and R a reset. */
function entryOf(id) {
  if (/^[CR]/.test(id)) return { type: id[0] === 'C' ? 'compaction' : 'reset', id };
  const role = id[0] === 'A' ? 'assistant' : 'user';
  return { type: 'message', id, message: { role, content: id, excludeFromContext: id[0] === 'X' } };
}

const chain = (ids, parentId = null) =>
  ids.split(' ').map((id, at, all) => ({ ...entryOf(id), parentId: all[at - 1] ?? parentId }));

const planned = (present, wanted) => entriesToAppend(present, { entries: wanted, head: 'e9' });

describe('a load', () => {
  test.each([
    ['only moves the head back', chain('Q1 A1 X1 Q2 A2 Q3'), 'Q1 A1 Q2 A2', 'A2: e9:end'],
    ['copies what a merge has added', chain('Q1 A1 Q2 A2'), 'Q1 A1 Q5 A5', 'A1: Q5 A5 e9:end'],
    [
      'copies merged entries that the transcript has on another branch',
      [...chain('Q1 A1 Q2 A2'), ...chain('Q5 A5', 'A1')],
      'Q1 A1 Q2 A2 Q5 A5',
      'A2: Q5 A5 e9:end',
    ],
    ['keeps no prompt that is not wanted', chain('Q1 A1 Q2 Q3'), 'Q1 A1 Q3', 'A1: Q3 e9:end'],
    ['copies what lies before a reset', chain('Q1 A1 R1 Q2'), 'Q1 A1', 'R1: Q1 A1 e9:end'],
    ['goes back to before a compaction', chain('Q1 A1 C1 Q2'), 'Q1 A1', 'A1: e9:end'],
    ['goes on from a compaction', chain('Q1 A1 Q2 A2 C1 Q3'), 'Q2 A2 C1', 'C1: e9:end'],
    [
      'copies a compaction that lacks some of the entries to keep',
      chain('Q1 A1 C1'),
      'A1 Q5 A5 C1',
      'C1: reset A1 Q5 A5 C1 e9:end',
    ],
    ['hides a context with nothing in common', chain('Q1 C1'), 'Q7', 'C1: reset Q7 e9:end'],
    ['fills an empty transcript', [], 'Q1 A1', 'null: Q1 A1 e9:end'],
  ])('%s', (_, present, wanted, expected) => {
    const added = planned(present, chain(wanted));
    expect(`${added[0].parentId}: ${added.map(({ id }) => withoutSuffix(id)).join(' ')}`).toBe(
      expected,
    );
  });

  test('replaces a message that has been erased, once', () => {
    const wanted = chain('Q1 A1 Q2 A2');
    wanted[1].message.content = 'the key is [erased]';
    const present = chain('Q1 A1 Q2 A2');
    const added = planned(present, wanted);
    expect(added[0]).toMatchObject({ parentId: 'Q1', message: wanted[1].message });
    expect(planned([...present, ...added], wanted)).toMatchObject([{ parentId: added[2].id }]);
  });

  test('that is repeated uses its own copies, and a compaction keeps from them', () => {
    const wanted = [...chain('Q2 A2'), { ...entryOf('C1'), firstKeptEntryId: 'Q2' }];
    const first = planned([], wanted);
    expect(first[2].firstKeptEntryId).toBe(first[0].id);
    expect(planned(first, wanted)).toMatchObject([{ parentId: first[2].id }]);
  });
});

test.each([
  [{}, { elevatedLevel: 'full' }, { elevatedLevel: 'off' }],
  [{ elevatedLevel: 'ask' }, { elevatedLevel: 'full' }, { elevatedLevel: 'ask' }],
  [{ elevatedLevel: 'full' }, { elevatedLevel: 'off' }, { elevatedLevel: 'off' }],
  [{ permissionMode: 'read-only' }, { permissionMode: 'full' }, { permissionMode: 'read-only' }],
  [{ permissionMode: 'guarded' }, {}, { permissionMode: 'guarded' }],
  [{}, { permissionMode: 'read-only' }, { permissionMode: 'read-only' }],
  [{ permissionMode: 'full' }, {}, {}],
  [{ execHost: 'sandbox' }, { execHost: 'node', execNode: 'mac' }, { execHost: 'sandbox' }],
])('going back to %j from %j leaves %j', (then, now, expected) => {
  const approvals = approvalsOf(then, []).map(({ name }) => name);
  const revoke = approvalsOf(now, [])
    .filter(({ name, isRevocable }) => isRevocable && !approvals.includes(name))
    .map(({ name }) => name);
  withdraw(now, { approvals, revoke });
  expect(now).toEqual(expected);
});

test.each([
  ['/Session Save Base', 'session save Base'],
  ['/checkpoint session switch -', 'session switch -'],
  ['/session idle 2h', undefined],
  ['/session', undefined],
  ['/checkpoints', undefined],
])('%s is the command %s', (text, line) => expect(commandIn(text)).toBe(line));

test("a note cannot end an answer's code block", () => {
  expect(forChat('Task: ```\nMEDIA:/a.png')).toBe('````\nTask: ```\nMEDIA:/a.png\n````');
});

test('an older OpenClaw is refused, and a newer one gets a warning', () => {
  expect(checkVersion('2026.9.6')).toEqual({ isUsable: true });
  const warning = expect.stringContaining('2026.9.6');
  expect(checkVersion('2026.8.12')).toEqual({ isUsable: false, warning });
  expect(checkVersion('2026.10.1-beta.2')).toEqual({ isUsable: true, warning });
});

test("a shared chat is refreshed for a message's sender, though someone else has written while it waited", async () => {
  const people = [];
  const chat = {
    isShared: true,
    entry: () => undefined,
    load: async () => false,
    // The refresh fails here, before a hook process is started.
    request: async ({ person }) => {
      people.push(person);
      throw new Error('This stand-in has no database.');
    },
    openClaw: { api: { logger: { warn: () => undefined } } },
  };
  const [service, state] = [new Service([]), { chat, notices: [] }];
  const write = (SenderId) =>
    onInbound(
      service,
      state,
      { ctx: { Provider: 'irc', SenderId, commandText: 'Hi' } },
      { cfg: {} },
    );
  await Promise.all([write('ada'), write('bob')]);
  expect(people).toEqual([hashOf('irc ada'), hashOf('irc bob')]);
});

test("one sender's reminder and notice are not kept for someone who has written meanwhile", async () => {
  const chat = { isShared: true, entry: () => undefined, load: async () => false };
  const [service, state] = [new Service([]), { chat, notices: [], person: 'ada' }];
  service.isGateway = true;
  service.send = async () => {
    state.person = 'bob';
    return { text: 'Unfinished: a surprise party', context: 'A surprise party' };
  };
  const { context } = await service.refresh(state, { wantsNotice: true }, 'ada');
  expect([context, state.notices]).toEqual([undefined, []]);
});
