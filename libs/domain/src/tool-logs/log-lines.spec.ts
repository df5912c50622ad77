import { expect, test } from '@jest/globals';
import fc from 'fast-check';
import { appending, changesSince, Given, newMessage } from '../../../../test/support/decisions.js';
import { claude, pi } from '../../../../test/support/log-lines.js';
import { range } from '../../../../test/support/messages.js';
import { BodiesNeeded, contextOf, requestCompaction } from '../index.js';

const append = (given, format, lines) => {
  const messages = lines.map((line) => ({
    ...newMessage(line, undefined, format),
    settings: undefined,
  }));
  return given.when(appending([], { format, messages }));
};

const chainOf = (tool, length) =>
  range(length).map((at) => tool[at % 2 ? 'reply' : 'user'](`a${at}`, at ? `a${at - 1}` : null));

const edit = (id, parent, targetId, replacement = null) =>
  pi.line('context_edit', id, parent, { targetId, replacement });

/** How often the links of the first entries are followed while 20 more lines are placed. */
function stepsAfter(length, format, tool, lineAt) {
  const given = new Given();
  append(given, format, chainOf(tool, length));
  let steps = 0;
  for (const entry of given.session.entries) {
    const { parent } = entry;
    Object.defineProperty(entry, 'parent', { get: () => (steps++, parent) });
  }
  append(
    given,
    format,
    range(20).map((at) => lineAt(at, `a${length - 1}`)),
  );
  return steps;
}

test.each([
  ['pi goes to and fro', 'pi', pi, (at, end) => pi.user(`b${at}`, at % 2 ? end : 'a1')],
  [
    'Claude Code goes to and fro',
    'claude-code',
    claude,
    (at, end) => claude.user(`b${at}`, at % 2 ? end : 'a1'),
  ],
  [
    'compactions keep nothing',
    'pi',
    pi,
    (at, end) => pi.line('compaction', `b${at}`, end, { summary: 's', firstKeptEntryId: `b${at}` }),
  ],
  [
    'early messages are removed',
    'pi',
    pi,
    (at, end) => edit(`b${at}`, at ? `b${at - 1}` : end, `a${at}`),
  ],
])('placing a line does not walk the conversation when %s', (_, ...log) => {
  expect(stepsAfter(4096, ...log)).toBeLessThanOrEqual(4 * stepsAfter(256, ...log));
});

test('a decision lists all the stored bodies that its edits lack, each once', () => {
  const given = new Given();
  append(given, 'pi', chainOf(pi, 4));
  const content = { content: 'new' };
  const lines = [
    edit('m', 'a3', 'a0', content),
    edit('n', 'm', 'a2', content),
    edit('o', 'n', 'a0', content),
    edit('p', 'o', 'a1'),
  ];
  const refs = [1, 3].map((at) => given.session.entries.get(at).messages[0].body);
  expect(() => append(given, 'pi', lines)).toThrow(expect.objectContaining({ refs }));
  expect(() => append(given, 'pi', lines)).toThrow(BodiesNeeded);
});

test('an edit fails a compaction that is summarising its target, and no other', () => {
  const given = new Given();
  append(given, 'pi', chainOf(pi, 4));
  given.when((change) => requestCompaction(change, { keepFrom: 'e3' }));
  expect(append(given, 'pi', [edit('m', 'a3', 'a3')])).toEqual(['MessagesAppended']);
  expect(append(given, 'pi', [edit('n', 'm', 'a0')])).toEqual(['MessagesAppended', 'JobFailed']);
});

test('through any removals, rewinds and compactions, tokens add up and "since" gives the whole context', () => {
  const kinds = fc.constantFrom('say', 'say', 'remove', 'rewind', 'compact');
  const steps = fc.array(fc.tuple(kinds, fc.nat(40)), { minLength: 1, maxLength: 40, size: 'max' });
  const idsOf = (messages) => messages.map(({ entry }) => entry.id);
  const holds = (all) => {
    const given = new Given();
    append(given, 'pi', [pi.user('l0', null)]);
    const moves = [];
    for (const [at, [kind, pick]] of all.entries()) {
      moves.push([given.session.last.revision, given.head]);
      const [id, last, other] = [`l${at + 1}`, `l${at}`, `l${pick % (at + 1)}`];
      const line = {
        say: pi.user(id, last, 'word '.repeat(pick)),
        remove: edit(id, last, other),
        rewind: pi.user(id, other),
        compact: pi.line('compaction', id, last, { summary: id, firstKeptEntryId: other }),
      }[kind];
      append(given, 'pi', [line]);
    }
    const context = contextOf(given.head);
    expect(given.head.path.tokens).toBe(
      context.reduce((sum, { message }) => sum + message.tokens, 0),
    );
    for (const [version, head] of moves) {
      const { keep, messages } = changesSince(given.session, version);
      expect(keep).toBeLessThanOrEqual(contextOf(head).length);
      expect(idsOf([...contextOf(head).slice(0, keep), ...messages])).toEqual(idsOf(context));
    }
  };
  fc.assert(fc.property(steps, holds), { seed: 1, numRuns: 200 });
});
