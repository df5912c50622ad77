import { describe, expect, test } from '@jest/globals';
import {
  appending,
  archiving,
  compacting,
  configuring,
  forking,
  given,
  merging,
  patchingState,
  queueing,
  restoring,
  saving,
  scopedTo,
  statePatch,
} from '../../../../test/support/decisions.js';
import { assistant, turns, user } from '../../../../test/support/messages.js';
import { branchNamed, claimEffect, positionOf, underPolicy, undo } from '../index.js';

/** Creates the session at revision 0, and appends e1 to e4 to `main` at revision 1. */
const conversation = appending(turns(4));
/** Forks `side` at revision 2, and appends e5 to it at revision 3. */
const side = [forking('side'), appending([user('on the side')], { branch: 'side' })];
const granting = patchingState({ grants: ['deploy'] });
const droppingGrants = statePatch({ grants: null });
const undoing = (fields) => (change) => undo(change, { ...fields });

describe('fork', () => {
  test('a fork starts at the head of the active branch, and copies no entry', () => {
    const session = given(conversation)
      .when(forking('side'))
      .thenEvents({ BranchForked: { branch: 'side', from: { entry: 'e4', branch: 'main' } } });
    expect(session.entries.size).toBe(5);
    expect(branchNamed(session).name).toBe('main');
  });

  test('a fork can start at any ref', () => {
    given(conversation)
      .when(forking('side', { from: 'main~3' }))
      .thenEvents({ BranchForked: { from: { ref: 'main~3', entry: 'e1' }, source: 'main' } });
  });

  test('a fork from a checkpoint records the branch that the checkpoint was saved on', () => {
    given(conversation, ...side, saving('mark', { branch: 'side', at: 'e2' }))
      .when(forking('other', { from: 'mark' }))
      .thenEvents({ BranchForked: { from: { entry: 'e2' }, source: 'side' } });
  });

  test('with "switch", the fork becomes the active branch', () => {
    given(conversation)
      .when(forking('side', { switch: true }))
      .thenEvents('BranchForked', { BranchSwitched: { branch: 'side', previous: 'main' } });
  });

  test.each(['main', 'mark'])('the name of a branch or a checkpoint is taken: %s', (name) => {
    given(conversation, saving('mark')).when(forking(name)).thenRefused('name_taken');
  });

  test.each(['e7', 'a b', 'a~1', 'a@1', 'a:b', '..', ''])('%j cannot name a branch', (name) => {
    given(conversation).when(forking(name)).thenRefused('invalid_request');
  });

  test('a fork needs an existing session', () => {
    given().when(forking('side')).thenRefused('session_not_found');
  });

  test('a fork from an unknown ref is refused', () => {
    given(conversation)
      .when(forking('side', { from: 'nowhere' }))
      .thenRefused('ref_not_found');
  });

  test('a fence applies to the branch that is forked, not to the active one', () => {
    const fenced = (ifVersion) => forking('other', { from: 'side', ifVersion });
    given(conversation, ...side)
      .when(fenced(1))
      .thenRefused('stale_write');
    given(conversation, ...side)
      .when(fenced(3))
      .thenEvents('BranchForked');
  });

  test('an archived branch can be forked', () => {
    given(conversation, ...side, archiving('side'))
      .when(forking('other', { from: 'side' }))
      .thenEvents({ BranchForked: { from: { entry: 'e5' } } });
  });

  test('a fork inherits no effect', () => {
    given(conversation, queueing(), forking('side'))
      .when((change) => claimEffect(change, { id: 'fx2', branch: 'side' }))
      .thenRefused('effect_not_claimable');
  });

  test('dropping grants changes the state of the fork only', () => {
    given(conversation, granting)
      .when(forking('side', { droppingGrants }))
      .thenEvents('BranchForked', { StateChanged: { branch: 'side', mode: 'patch' } });
  });

  test('there are no grants to drop at an entry that has no state', () => {
    given(conversation, granting)
      .when(forking('side', { from: 'e4', droppingGrants }))
      .thenEvents('BranchForked');
  });

  test('a branch-scoped caller cannot fork', () => {
    given(conversation).when(forking('side'), scopedTo('main')).thenRefused('forbidden');
  });
});

describe('restore', () => {
  test('a restore moves the head, starts an epoch and remembers the abandoned head', () => {
    const session = given(conversation)
      .when(restoring('main~2'))
      .thenEvents({ BranchRestored: { branch: 'main', before: 'e4', entry: 'e2' } });
    const main = branchNamed(session);
    expect(positionOf(main)).toMatchObject({ head: 'e2', version: 2, epoch: 2 });
    expect([...main.leftBehind]).toEqual(['e4']);
  });

  test('a restore to the current head also starts an epoch', () => {
    given(conversation, restoring('main'))
      .when(appending([user('late')], { ifEpoch: 0 }))
      .thenRefused('stale_write', 'restored it');
  });

  test('a restore can return to an abandoned entry', () => {
    given(conversation, restoring('e1'))
      .when(restoring('e4'))
      .thenEvents({ BranchRestored: { before: 'e1', entry: 'e4' } });
  });

  test('a restore can go to an entry of another branch', () => {
    given(conversation, ...side)
      .when(restoring('side'))
      .thenEvents({ BranchRestored: { branch: 'main', entry: 'e5' } });
  });

  test.each([{ ifVersion: 0 }, { ifEpoch: 1 }])('a stale fence refuses a restore: %j', (fence) => {
    given(conversation).when(restoring('e2', fence)).thenRefused('stale_write');
  });

  test('with "requireFence", a restore needs a fence', () => {
    given(conversation, configuring({ policy: { requireFence: true } }))
      .when(underPolicy({}, restoring('e2')))
      .thenRefused('fence_required');
  });

  test('an archived branch cannot be restored', () => {
    given(conversation, ...side, archiving('side'))
      .when(restoring('e2', { branch: 'side' }))
      .thenRefused('branch_archived');
  });

  test("a restore fails the branch's unfinished merges and compactions", () => {
    const error = { code: 'stale_write' };
    given(conversation, ...side, merging(['side']), compacting())
      .when(restoring('e2'))
      .thenEvents(
        'BranchRestored',
        { JobFailed: { job: 'j4', error } },
        { JobFailed: { job: 'j5', error } },
      );
  });

  test('a restore cancels unclaimed effects, but not claimed ones', () => {
    const claiming = (change) => claimEffect(change, { id: 'fx2' });
    given(conversation, queueing(), queueing(), queueing({ needsApproval: true }), claiming)
      .when(restoring('e2'))
      .thenEvents('BranchRestored', {
        EffectsCancelled: { effects: ['fx3', 'fx4'], cause: 'rewound' },
      });
  });

  test('a restore leaves the jobs and effects of other branches alone', () => {
    given(conversation, ...side, merging(['side']), queueing())
      .when(restoring('e2', { branch: 'side' }))
      .thenEvents('BranchRestored');
  });

  test('a restore brings back the state as it was at the entry', () => {
    const session = given(conversation, granting, patchingState({ grants: null }))
      .when(restoring('e5'))
      .thenEvents('BranchRestored');
    expect(branchNamed(session).move.head.path.state.body.revision).toBe(2);
  });

  test('a restore can drop the grants that it would bring back', () => {
    given(conversation, granting, patchingState({ grants: null }))
      .when(restoring('e5', { droppingGrants }))
      .thenEvents('BranchRestored', { StateChanged: { parent: 'e5', mode: 'patch' } });
  });

  test('a branch-scoped caller can restore only to entries that its branch has contained', () => {
    const history = [conversation, ...side, restoring('e1')];
    given(...history)
      .when(restoring('e4'), scopedTo('main'))
      .thenEvents('BranchRestored');
    given(...history)
      .when(restoring('e5'), scopedTo('main'))
      .thenRefused('forbidden');
  });

  test('a branch-scoped caller cannot tell a missing branch from a forbidden one', () => {
    for (const ref of ['side', 'nowhere'])
      given(conversation, ...side)
        .when(restoring(ref), scopedTo('main'))
        .thenRefused('forbidden');
  });
});

describe('undo', () => {
  const oneMore = appending([user('one more')]);

  test('an undo reverts the whole of the last request', () => {
    given(conversation, appending(turns(2)))
      .when(undoing())
      .thenEvents({ BranchRestored: { before: 'e6', entry: 'e4', undidTo: 1 } });
  });

  test('a second undo goes further back, and does not redo', () => {
    given(conversation, oneMore, undoing())
      .when(undoing())
      .thenEvents({ BranchRestored: { before: 'e4', entry: 'e0' } });
  });

  test('an undo reverts a restore', () => {
    given(conversation, restoring('e1'))
      .when(undoing())
      .thenEvents({ BranchRestored: { entry: 'e4' } });
  });

  test('an undo skips a restore that did not move the head', () => {
    given(conversation, oneMore, restoring('main'))
      .when(undoing())
      .thenEvents({ BranchRestored: { entry: 'e4' } });
  });

  test('an append with "replaceLast" is one step', () => {
    given(conversation, appending([assistant('again')], { replaceLast: 1, ifVersion: 1 }))
      .when(undoing())
      .thenEvents({ BranchRestored: { entry: 'e4' } });
  });

  test('a restore that drops grants is one step', () => {
    given(conversation, granting, oneMore, restoring('e5', { droppingGrants }))
      .when(undoing())
      .thenEvents({ BranchRestored: { entry: 'e6' } });
  });

  test('an undo cancels unclaimed effects, as any rewind does', () => {
    given(conversation, queueing())
      .when(undoing())
      .thenEvents('BranchRestored', { EffectsCancelled: { effects: ['fx2'] } });
  });

  test('an undo does not go back past the fork', () => {
    given(conversation, forking('side'))
      .when(undoing({ branch: 'side' }))
      .thenRefused('ref_not_found', 'nothing to undo');
  });

  test('a stale fence refuses an undo', () => {
    given(conversation, oneMore)
      .when(undoing({ ifVersion: 1 }))
      .thenRefused('stale_write');
  });
});

describe('archive', () => {
  test('archiving a branch fails its merges and cancels its effects', () => {
    given(conversation, ...side, merging(['side']), queueing())
      .when(archiving('main'))
      .thenEvents(
        { BranchUpdated: { archived: true } },
        { JobFailed: { job: 'j4', error: { code: 'branch_archived' } } },
        { EffectsCancelled: { effects: ['fx5'], cause: 'archived' } },
      );
  });

  test('archiving an archived branch stores nothing', () => {
    given(conversation, archiving('main')).when(archiving('main')).thenNothing();
  });
});
