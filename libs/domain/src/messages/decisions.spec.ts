import { describe, expect, test } from '@jest/globals';
import { bodyOf } from '#session-store';
import {
  appending,
  archiving,
  callerSummary,
  compacting,
  configuring,
  forking,
  given,
  merging,
  patchingState,
  queueing,
  restoring,
  scopedTo,
} from '../../../../test/support/decisions.js';
import { assistant, calls, result, turns, user } from '../../../../test/support/messages.js';
import { branchNamed, listOpenCalls, positionOf, underPolicy } from '../index.js';

/** Creates the session at revision 0, and appends e1 to e4 to `main` at revision 1. */
const conversation = appending(turns(4));
const next = (fields) => appending([user('next')], fields);
const withId = (id, message = user(id)) => ({ ...message, id });
const pathOf = (session) => branchNamed(session).move.head.path;

describe('an append', () => {
  test('the first append creates the session, in the format of its messages', () => {
    given()
      .when(next({ format: 'anthropic' }))
      .thenEvents(
        { SessionCreated: { format: 'anthropic' } },
        { MessagesAppended: { branch: 'main', parent: 'e0' } },
      );
  });

  test('each message becomes an entry, and the version changes but the epoch does not', () => {
    const messages = [
      { entry: 'e5', role: 'user' },
      { entry: 'e6', role: 'assistant' },
    ];
    const session = given(conversation)
      .when(appending(turns(2)))
      .thenEvents({ MessagesAppended: { parent: 'e4', messages } });
    expect(positionOf(branchNamed(session))).toMatchObject({ head: 'e6', version: 2, epoch: 0 });
  });

  test('an append goes to the active branch, unless it names another', () => {
    const history = [conversation, forking('side', { switch: true })];
    given(...history)
      .when(next())
      .thenEvents({ MessagesAppended: { branch: 'side' } });
    given(...history)
      .when(next({ branch: 'main' }))
      .thenEvents({ MessagesAppended: { branch: 'main' } });
  });

  test('an append does not create a branch', () => {
    given(conversation)
      .when(next({ branch: 'side' }))
      .thenRefused('ref_not_found');
  });

  test('an archived branch refuses appends', () => {
    given(conversation, archiving('main')).when(next()).thenRefused('branch_archived');
  });

  test('"seen" cannot be a future revision', () => {
    given(conversation)
      .when(next({ seen: 1 }))
      .thenEvents({ MessagesAppended: { seen: 1 } });
    given(conversation)
      .when(next({ seen: 2 }))
      .thenRefused('invalid_request', '"seen"');
  });

  test('a tool call is open until it gets its result', () => {
    const session = given(conversation, appending([calls('a', 'b')]))
      .when(appending([result('a')]))
      .thenEvents('MessagesAppended');
    expect(listOpenCalls(pathOf(session).openCalls)).toMatchObject([{ id: 'b' }]);
  });

  test('a new turn closes the calls that have no result', () => {
    const session = given(conversation, appending([calls('a')]))
      .when(next())
      .thenEvents('MessagesAppended');
    expect(listOpenCalls(pathOf(session).openCalls)).toEqual([]);
  });

  test('a branch-scoped caller can append only to its own branch', () => {
    const history = [conversation, forking('side')];
    given(...history)
      .when(next({ branch: 'side' }), scopedTo('side'))
      .thenEvents('MessagesAppended');
    given(...history)
      .when(next({ branch: 'main' }), scopedTo('side'))
      .thenRefused('forbidden');
  });
});

describe('fences', () => {
  test('"ifVersion" refuses an append after any move', () => {
    given(conversation)
      .when(next({ ifVersion: 1 }))
      .thenEvents('MessagesAppended');
    given(conversation, next())
      .when(next({ ifVersion: 1 }))
      .thenRefused('stale_write', '"ada" appended to it');
  });

  test('"ifEpoch" refuses an append after a rewind, but not after another append', () => {
    given(conversation, next())
      .when(next({ ifEpoch: 0 }))
      .thenEvents('MessagesAppended');
    given(conversation, restoring('e2'))
      .when(next({ ifEpoch: 0 }))
      .thenRefused('stale_write');
  });

  test('"ifEpoch" refuses an append after a switch to another branch', () => {
    given(conversation, forking('side', { switch: true }))
      .when(next({ ifEpoch: 0 }))
      .thenRefused('stale_write');
  });

  test('a fenced append does not create a session', () => {
    given()
      .when(next({ ifEpoch: 0 }))
      .thenRefused('session_not_found');
  });

  test('with "requireFence", an append needs one of the fences', () => {
    const history = [conversation, configuring({ policy: { requireFence: true } })];
    const fenced = (fence) => underPolicy(fence, next(fence));
    given(...history)
      .when(fenced({}))
      .thenRefused('fence_required');
    given(...history)
      .when(fenced({ ifEpoch: 0 }))
      .thenEvents('MessagesAppended');
    given(...history)
      .when(fenced({ ifVersion: 1 }))
      .thenEvents('MessagesAppended');
  });
});

describe('message ids', () => {
  const first = appending([withId('a')]);

  test('a message is skipped if the branch already has its id', () => {
    given(first)
      .when(appending([withId('a'), withId('b')]))
      .thenEvents({ MessagesAppended: { messages: [{ id: 'b', entry: 'e2' }], skipped: ['a'] } });
  });

  test('an id that is repeated within one append is stored once', () => {
    given(first)
      .when(appending([withId('b'), withId('b')]))
      .thenEvents({ MessagesAppended: { messages: [{ id: 'b' }], skipped: ['b'] } });
  });

  test('an append whose messages are all skipped stores nothing', () => {
    given(first).when(first).thenNothing();
  });

  test('an id that a restore took off the branch can be appended again', () => {
    given(first, restoring('e0'))
      .when(first)
      .thenEvents({ MessagesAppended: { messages: [{ id: 'a' }] } });
  });
});

describe('usage', () => {
  const usage = { inputTokens: 900, outputTokens: 100, body: bodyOf('{}') };
  const reply = withId('reply', assistant('hello'));

  test("the provider's count for a reply becomes the size of the context", () => {
    const session = given(next())
      .when(appending([reply], { usage }))
      .thenEvents({ MessagesAppended: { usage: { entry: 'e2' } } });
    expect(pathOf(session).tokens).toBe(1000);
  });

  test('the usage of a skipped reply is not recorded again', () => {
    given(next(), appending([reply], { usage }))
      .when(appending([reply, user('more')], { usage }))
      .thenEvents({ MessagesAppended: { skipped: ['reply'], usage: undefined } });
  });
});

describe('"replaceLast"', () => {
  const replacing = (replaceLast, ifVersion) =>
    appending([assistant('again')], { replaceLast, ifVersion });

  test('it rewinds and appends in one command, which starts an epoch', () => {
    const session = given(conversation)
      .when(replacing(1, 1))
      .thenEvents(
        { BranchRestored: { before: 'e4', entry: 'e3', replaceLast: 1 } },
        { MessagesAppended: { parent: 'e3' } },
      );
    expect(positionOf(branchNamed(session))).toMatchObject({ head: 'e5', version: 3, epoch: 2 });
  });

  test('it needs "ifVersion"', () => {
    given(conversation).when(replacing(1)).thenRefused('invalid_request', 'needs "ifVersion"');
  });

  test('it cannot replace more messages than the branch has', () => {
    given(conversation).when(replacing(5, 1)).thenRefused('invalid_request', 'holds 4 messages');
  });

  test('a replacement can have the id of the message that it replaces', () => {
    given(appending([withId('a')]))
      .when(appending([withId('a', user('edited'))], { replaceLast: 1, ifVersion: 1 }))
      .thenEvents('BranchRestored', { MessagesAppended: { messages: [{ id: 'a' }] } });
  });

  test('it keeps a state that was set after the replaced message', () => {
    given(conversation, patchingState({ model: 'm' }))
      .when(replacing(1, 2))
      .thenEvents(
        'BranchRestored',
        { StateChanged: { mode: 'keep', as: 'e5' } },
        'MessagesAppended',
      );
  });

  test('it keeps a compaction of earlier messages', () => {
    given(conversation, compacting({ keepFrom: 'e3', given: callerSummary('so far') }))
      .when(replacing(1, 3))
      .thenEvents('BranchRestored', { CompactionKept: { as: 'e5' } }, 'MessagesAppended');
  });

  test('it cancels unclaimed effects, as any rewind does', () => {
    given(conversation, queueing())
      .when(replacing(1, 1))
      .thenEvents('BranchRestored', { EffectsCancelled: { effects: ['fx2'] } }, 'MessagesAppended');
  });

  test("it cannot split the two messages of a merge's summary", () => {
    const merge = merging(['side'], { summary: callerSummary('what happened') });
    given(conversation, forking('side'), next({ branch: 'side' }), merge)
      .when(replacing(1, 6))
      .thenRefused('invalid_request', 'would split');
  });
});
