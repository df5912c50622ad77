import { describe, expect, test } from '@jest/globals';
import {
  appending,
  archiving,
  callerSummary,
  forking,
  given,
  merging,
  newSummary,
  patchingState,
  queueing,
  restoring,
  scopedTo,
} from '../../../../test/support/decisions.js';
import { assistant, calls, result, user } from '../../../../test/support/messages.js';
import { branchNamed, claimJob, contextOf, LIMITS, reportSummary } from '../index.js';

const onSide = (messages, fields) => appending(messages, { branch: 'side', ...fields });
const verbatim = (sources, fields) => merging(sources, { strategy: 'verbatim', ...fields });
const summary = callerSummary('what happened');
const claiming = (job) => (change) => claimJob(change, job);
const reporting = (job) => (change) =>
  reportSummary(change, { job, attempt: 1 }, newSummary('by a model'));

/** `main` has e1, and `side` is forked from it at revision 2. */
const forked = [appending([user('task')]), forking('side')];
/** `side` also has e2 and e3. The next event has revision 4, so the next job is j4. */
const diverged = [...forked, onSide([assistant('found it'), user('thanks')])];

describe('a request', () => {
  test('a merge that needs a summary only starts a job, with its sources pinned', () => {
    const sources = [{ ref: 'side', entry: 'e3' }];
    given(...diverged)
      .when(merging(['side']))
      .thenEvents({ MergeRequested: { job: 'j4', branch: 'main', sources, needsModel: true } });
  });

  test('a merge that finds nothing new is done at once', () => {
    given(...forked)
      .when(merging(['side']))
      .thenEvents('MergeRequested', { JobCompleted: { covers: [] } });
  });

  test('a verbatim merge takes no summary', () => {
    given(...diverged)
      .when(verbatim(['side'], { summary }))
      .thenRefused('invalid_request');
  });

  test('an unknown source is refused', () => {
    given(...diverged)
      .when(merging(['side', 'nowhere']))
      .thenRefused('ref_not_found');
  });

  test('a fence applies to the target', () => {
    given(...diverged)
      .when(merging(['side'], { ifVersion: 3 }))
      .thenRefused('stale_write');
    given(...diverged)
      .when(merging(['side'], { ifVersion: 1 }))
      .thenEvents('MergeRequested');
  });

  test('an archived branch can be a source, but not a target', () => {
    given(...diverged, archiving('side'))
      .when(merging(['side']))
      .thenEvents('MergeRequested');
    given(...diverged, archiving('main'))
      .when(merging(['side']))
      .thenRefused('branch_archived');
  });

  test('a branch has a limit on unfinished jobs', () => {
    const merges = Array(LIMITS.unfinishedJobsPerBranch).fill(merging(['side']));
    given(...diverged, ...merges)
      .when(merging(['side']))
      .thenRefused('too_large');
  });

  test.each(['side', 'e3'])('a branch-scoped caller cannot merge another branch: %s', (ref) => {
    given(...diverged)
      .when(verbatim([ref]), scopedTo('main'))
      .thenRefused('forbidden');
  });
});

describe('a summary', () => {
  test("a caller's summary lands at once, as one entry", () => {
    given(...diverged)
      .when(merging(['side'], { summary }))
      .thenEvents({ MergeRequested: { needsModel: false } }, 'MergeSummarized', {
        BranchMerged: { before: 'e1', covers: ['e2', 'e3'], entries: ['e4'] },
      });
  });

  test.each([
    ['user', user('and then?'), ['assistant', 'user']],
    ['assistant', assistant('waiting'), ['user', 'assistant']],
  ])('roles still alternate when the target ends with the %s', (role, last, added) => {
    const session = given(...diverged, appending([last]))
      .when(merging(['side'], { summary }))
      .thenEvents('MergeRequested', 'MergeSummarized', 'BranchMerged');
    const roles = contextOf(branchNamed(session).move.head).map(({ message }) => message.role);
    expect(roles.slice(1)).toEqual([role, ...added]);
  });

  test('messages that a source gains after the request are not merged', () => {
    given(...diverged, merging(['side']), onSide([assistant('later')]), claiming('j4'))
      .when(reporting('j4'))
      .thenEvents('MergeSummarized', { BranchMerged: { covers: ['e2', 'e3'] } });
  });

  test('a preview writes the summary, and adds nothing', () => {
    given(...diverged, merging(['side'], { preview: true }), claiming('j4'))
      .when(reporting('j4'))
      .thenEvents('MergeSummarized', { JobCompleted: { covers: ['e2', 'e3'] } });
  });

  test('a summary that arrives after its target was rewound is ignored', () => {
    given(...diverged, merging(['side']), claiming('j4'), restoring('e0'))
      .when(reporting('j4'))
      .thenNothing();
  });

  test('a summary skips opaque messages, and only the first merge reports them', () => {
    const history = [...diverged, onSide([{ any: 'thing' }], { format: 'opaque' })];
    const merge = [merging(['side']), claiming('j5')];
    given(...history, ...merge)
      .when(reporting('j5'))
      .thenEvents('MergeSummarized', { BranchMerged: { covers: ['e2', 'e3'], leftOut: ['e4'] } });
    given(...history, ...merge, reporting('j5'))
      .when(merging(['side']))
      .thenEvents('MergeRequested', { JobCompleted: { covers: [], leftOut: undefined } });
  });
});

describe('a verbatim merge', () => {
  test('each new message becomes an entry that points to its origin', () => {
    const session = given(...diverged)
      .when(verbatim(['side']))
      .thenEvents('MergeRequested', {
        BranchMerged: { covers: ['e2', 'e3'], entries: ['e4', 'e5'] },
      });
    expect(branchNamed(session).move.head.origin.id).toBe('e3');
  });

  test('"entries" chooses which messages are merged', () => {
    given(...diverged)
      .when(verbatim(['side'], { entries: ['e3'] }))
      .thenEvents('MergeRequested', { BranchMerged: { covers: ['e3'] } });
  });

  test('a chosen entry must be in a source', () => {
    given(...diverged, appending([assistant('on main')]))
      .when(verbatim(['side'], { entries: ['e4'] }))
      .thenRefused('invalid_request', 'not a message of any source');
  });

  test('choosing a tool result brings its call too', () => {
    given(...forked, onSide([calls('a'), result('a'), assistant('done')]))
      .when(verbatim(['side'], { entries: ['e3'] }))
      .thenEvents('MergeRequested', { BranchMerged: { covers: ['e2', 'e3'] } });
  });

  test('half a tool exchange is left out', () => {
    given(...diverged, onSide([calls('a', 'b'), result('a')]))
      .when(verbatim(['side']))
      .thenEvents('MergeRequested', {
        BranchMerged: { covers: ['e2', 'e3'], leftOut: ['e4', 'e5'] },
      });
  });

  test('an exchange that was left out is merged once it is complete', () => {
    given(...diverged, onSide([calls('a')]), verbatim(['side']), onSide([result('a')]))
      .when(verbatim(['side']))
      .thenEvents('MergeRequested', { BranchMerged: { covers: ['e4', 'e7'] } });
  });

  test("a framework's bookkeeping is not merged, but an opaque message is", () => {
    const record = { langgraph: { step: 1 } };
    given(
      ...forked,
      onSide([record], { format: 'langchain' }),
      onSide([record], { format: 'opaque' }),
    )
      .when(verbatim(['side']))
      .thenEvents('MergeRequested', { BranchMerged: { covers: ['e3'], leftOut: undefined } });
  });

  test('state is not merged', () => {
    const session = given(
      ...forked,
      forking('other', { switch: true }),
      patchingState({ model: 'm' }),
      appending([assistant('hi')]),
    )
      .when(verbatim(['other'], { branch: 'main' }))
      .thenEvents('MergeRequested', { BranchMerged: { covers: ['e3'] } });
    expect(branchNamed(session, 'main').move.head.path.state).toBeUndefined();
  });
});

describe.each([
  ['verbatim', { strategy: 'verbatim' }],
  ['as a summary', { summary }],
])('after a source was merged %s', (_, how) => {
  const merged = [...diverged, merging(['side'], how)];
  const nothingNew = ['MergeRequested', { JobCompleted: { covers: [] } }];

  test('merging it again finds nothing', () => {
    given(...merged)
      .when(verbatim(['side']))
      .thenEvents(...nothingNew);
  });

  test('merging in the other direction finds nothing', () => {
    given(...merged)
      .when(verbatim(['main'], { branch: 'side' }))
      .thenEvents(...nothingNew);
  });

  test('a third branch that merged the target has the source too', () => {
    given(...merged, forking('third', { from: 'e1' }), verbatim(['main'], { branch: 'third' }))
      .when(verbatim(['side'], { branch: 'third' }))
      .thenEvents(...nothingNew);
  });

  test('the next merge takes only the messages that are new since', () => {
    const session = given(...merged, onSide([assistant('more')]))
      .when(verbatim(['side']))
      .thenEvents('MergeRequested', { BranchMerged: { covers: [expect.any(String)] } });
    expect(branchNamed(session).move.head.origin.id).toBe(
      branchNamed(session, 'side').move.head.id,
    );
  });

  test('restoring the target to before the merge lets it be merged again', () => {
    given(...merged, restoring('e1'))
      .when(verbatim(['side']))
      .thenEvents('MergeRequested', { BranchMerged: { covers: ['e2', 'e3'] } });
  });
});

describe('several sources', () => {
  test('messages that the sources share are merged once', () => {
    given(
      ...diverged,
      forking('other', { from: 'e2' }),
      appending([user('more')], { branch: 'other' }),
    )
      .when(verbatim(['side', 'other']))
      .thenEvents('MergeRequested', { BranchMerged: { covers: ['e2', 'e3', 'e4'] } });
  });
});

describe('a target with open tool calls', () => {
  const calling = [...diverged, appending([calls('a', 'b')])];
  const waiting = [...calling, verbatim(['side'])];

  test('the merge waits', () => {
    given(...calling)
      .when(verbatim(['side']))
      .thenEvents('MergeRequested', { JobWaiting: { calls: [{ id: 'a' }, { id: 'b' }] } });
  });

  test('it keeps waiting while any call is open', () => {
    given(...waiting)
      .when(appending([result('a')]))
      .thenEvents('MessagesAppended');
  });

  test('it lands with the append that answers the last call', () => {
    given(...waiting, appending([result('a')]))
      .when(appending([result('b')]))
      .thenEvents('MessagesAppended', { BranchMerged: { job: 'j5', before: 'e6' } });
  });

  test('of two waiting merges of one source, only the first adds anything', () => {
    given(...waiting, verbatim(['side']))
      .when(appending([result('a'), result('b')]))
      .thenEvents(
        'MessagesAppended',
        { BranchMerged: { job: 'j5' } },
        { JobCompleted: { job: 'j7', covers: [] } },
      );
  });

  test("a branch-scoped caller's append can land a merge that archives another branch", () => {
    given(...calling, verbatim(['side'], { archive: true }))
      .when(appending([result('a'), result('b')]), scopedTo('main'))
      .thenEvents('MessagesAppended', 'BranchMerged', { BranchUpdated: { branch: 'side' } });
  });
});

describe('"archive"', () => {
  test('the source is archived when the merge lands, which cancels its effects', () => {
    given(...diverged, queueing({ branch: 'side' }))
      .when(verbatim(['side'], { archive: true }))
      .thenEvents(
        'MergeRequested',
        'BranchMerged',
        { BranchUpdated: { branch: 'side', archived: true } },
        { EffectsCancelled: { effects: ['fx4'], cause: 'archived' } },
      );
  });

  test('a source that has moved since the request is not archived', () => {
    given(
      ...diverged,
      merging(['side'], { archive: true }),
      claiming('j4'),
      onSide([assistant('later')]),
    )
      .when(reporting('j4'))
      .thenEvents('MergeSummarized', 'BranchMerged');
  });

  test('a preview archives nothing', () => {
    given(...diverged)
      .when(verbatim(['side'], { archive: true, preview: true }))
      .thenEvents('MergeRequested', { JobCompleted: { covers: ['e2', 'e3'] } });
  });
});
