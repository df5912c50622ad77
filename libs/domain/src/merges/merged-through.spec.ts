import { expect, test } from '@jest/globals';
import {
  appending,
  callerSummary,
  forking,
  Given,
  merging,
  patchingState,
  restoring,
} from '../../../../test/support/decisions.js';
import { calls, result, turns, user } from '../../../../test/support/messages.js';
import { branchNamed, mergedThrough } from '../index.js';

const onSide = (messages) => appending(messages, { branch: 'side' });
const verbatim = (source, branch) => merging([source], { strategy: 'verbatim', branch });
const summarised = (source, branch) =>
  merging([source], { summary: callerSummary('Found.'), branch });

/** The entry of `side` after which the next merge into `main` starts to read. `main` has e1 when `side` is forked. */
function startOfNextMerge(...decisions) {
  const given = new Given();
  for (const decision of [appending([user('task')]), forking('side'), ...decisions])
    given.run(decision);
  return mergedThrough(given.session, given.head, branchNamed(given.session, 'side').move.head).id;
}

test.each([
  ['nothing was merged', [onSide(turns(3))], 'e1'],
  ['a verbatim merge', [onSide(turns(3)), verbatim('side'), onSide(turns(1))], 'e4'],
  ['a summary', [onSide(turns(3)), summarised('side'), onSide(turns(1))], 'e4'],
  [
    'merges in both directions',
    [
      appending(turns(1)),
      onSide(turns(1)),
      summarised('main', 'side'),
      onSide(turns(1)),
      summarised('side'),
    ],
    'e5',
  ],
  [
    'a change of state',
    [patchingState({ a: 1 }), verbatim('main', 'side'), onSide(turns(2)), verbatim('side')],
    'e4',
  ],
  [
    'a call that was left out',
    [onSide([user('go'), calls('a')]), verbatim('side'), onSide([result('a')])],
    'e2',
  ],
  ['a merge that was undone', [onSide(turns(3)), verbatim('side'), restoring('e1')], 'e1'],
  [
    'a restore of the source',
    [onSide(turns(3)), verbatim('side'), restoring('e3', { branch: 'side' }), onSide(turns(2))],
    'e3',
  ],
])('after %s, a merge reads only what may be new', (_, decisions, start) => {
  expect(startOfNextMerge(...decisions)).toBe(start);
});
