// Lines that replace or remove an earlier message, with pi's `context_edit` as the example.

import { expect, test } from '@jest/globals';
import { jsonLines, pi } from '../../support/log-lines.js';
import { range } from '../../support/messages.js';
import { check, imported } from './setup.js';

const { header, line, user, reply, call, result } = pi;
const edit = (id, parent, targetId, content) =>
  line('context_edit', id, parent, { targetId, replacement: content ? { content } : null });
const start = [header({ version: 3 }), user('a', null), call('x', 'a'), result('SECRET', 'x')];
const redaction = edit('m', 'SECRET', 'SECRET', 'hidden');
const textsIn = ({ messages }) => messages.map(({ message }) => JSON.stringify(message?.content));

test.each([
  ['a result is replaced', [...start, redaction], ['a', 'call x', 'hidden']],
  [
    'a reply is removed',
    [...start, reply('cut', 'SECRET'), edit('m', 'cut', 'cut'), reply('b', 'm')],
    ['a', 'call x', 'SECRET', 'b'],
  ],
  [
    'the latest edit wins, even over a removal',
    [...start, edit('m', 'SECRET', 'a'), edit('n', 'm', 'a', 'one'), edit('o', 'n', 'a', 'two')],
    ['two', 'call x', 'SECRET'],
  ],
  [
    'a rewind to before the edit shows the original',
    [...start, redaction, reply('b', 'm'), reply('c', 'SECRET')],
    ['a', 'call x', 'SECRET', 'c'],
    ['7 rewind'],
  ],
  [
    'an edit of a line on another branch, or of none, changes nothing',
    [...start, reply('b', 'a'), edit('m', 'b', 'x'), edit('n', 'm', 'nowhere')],
    ['a', 'b'],
    ['5 rewind'],
  ],
  [
    "an extension's message is replaced",
    [...start, line('custom_message', 'k', 'SECRET', { content: 'k' }), edit('m', 'k', 'k', 'new')],
    ['a', 'call x', 'SECRET', 'new'],
  ],
  [
    "edits before and after a compaction apply to the compaction's tail",
    [
      ...start,
      redaction,
      reply('b', 'm'),
      line('compaction', 'k', 'b', { summary: 'k', firstKeptEntryId: 'x' }),
      edit('n', 'k', 'b', 'better'),
      edit('o', 'n', 'a'),
    ],
    [expect.stringContaining('k'), 'call x', 'hidden', 'better'],
    ['7 compaction'],
  ],
])('%s', check('pi'));

test('tokens and open calls are those of a log that was written with the edited messages', async () => {
  const long = user('b', 'SECRET', 'word '.repeat(500));
  const facts = async (lines) => {
    const { tokens, openToolCalls } = await (await imported(lines)).session.get('context');
    return { tokens, openToolCalls };
  };
  expect(await facts([...start, long, edit('m', 'b', 'b', 'b')])).toEqual(
    await facts([...start, user('b', 'SECRET')]),
  );
  expect(await facts([...start, long, edit('m', 'b', 'b'), edit('n', 'm', 'SECRET')])).toEqual(
    await facts(start.slice(0, 3)),
  );
  expect(await facts([...start.slice(0, 3), edit('m', 'x', 'x')])).toEqual(
    await facts(start.slice(0, 2)),
  );
});

test('a reader that follows with "since" is sent everything from the edited message on', async () => {
  const { session } = await imported([...start, reply('b', 'SECRET'), user('c', 'b')]);
  let held = await session.get('context');
  for (const [next, keep] of [
    [edit('m', 'c', 'b'), 3],
    [reply('d', 'm'), 4],
    [edit('n', 'd', 'SECRET', 'hidden'), 2],
    [user('e', 'd'), 2],
  ]) {
    await session.append([next]);
    const news = await session.get('context', { since: held.version });
    const whole = await session.get('context');
    expect(news.keep).toBe(keep);
    expect([...held.messages.slice(0, keep), ...news.messages]).toEqual(whole.messages);
    held = whole;
  }
});

const secret = (id, parent) => user(id, parent, `The password is hunter2, says ${id}.`);
const withSecrets = [secret('s', 'b'), reply('t', 's'), secret('u', 't'), reply('v', 'u')].concat([
  edit('m', 'v', 's', 'The password is hidden.'),
  edit('n', 'm', 'u'),
]);
const opening = [header({ version: 3 }), user('a', null), reply('b', 'a')];

async function expectNoSecret(session) {
  const views = [
    await session.get('context'),
    await session.get('context', { for: 'anthropic' }),
    await session.get('context', { for: 'openai-chat', maxTokens: 100_000 }),
    await session.get('transcript'),
    String(await session.file({ format: 'markdown' })),
  ];
  for (const view of views) {
    expect(JSON.stringify(view)).not.toContain('hunter2');
    expect(JSON.stringify(view)).toContain('password is hidden');
  }
}

test('no view for a model or a reader has the removed text, and the record keeps it', async () => {
  const { session } = await imported([...opening, ...withSecrets]);
  await expectNoSecret(session);
  const { length, items } = await session.get('transcript');
  expect([length, items.map(({ position }) => position)]).toEqual([5, range(5)]);
  expect(textsIn(await session.get('messages')).join()).toContain('hunter2');

  expect(JSON.stringify(await session.close())).not.toContain('hunter2');
  await session.compact({ keepTokens: 0 });
  await expectNoSecret(session);
});

test.each(['summarize', 'verbatim'])(
  'a merge (%s) brings the edited messages',
  async (strategy) => {
    const { session } = await imported(opening);
    await session.fork('side');
    await session.fork('middle');
    await session.append(withSecrets, { branch: 'side' });
    await session.merge(['side'], { branch: 'middle', strategy });
    await session.merge(['middle'], { strategy: 'verbatim' });
    await expectNoSecret(session);
    expect(String(await session.file())).not.toContain('hunter2');
  },
);

test('an export has the edits that came after a merge', async () => {
  const { session } = await imported([...opening, ...withSecrets.slice(0, 2)]);
  await session.fork('side');
  await session.append([user('c', 't'), reply('d', 'c')], { branch: 'side' });
  await session.merge(['side'], { strategy: 'verbatim' });
  await session.append([edit('m', 'd', 's', 'hidden')]);
  const again = await imported(
    String(await session.file())
      .trim()
      .split('\n')
      .map(JSON.parse),
  );
  expect(await again.session.said()).toEqual(['a', 'b', 'hidden', 't', 'c', 'd']);
});

test('a long file edits lines of its earlier pages, and of an earlier import', async () => {
  const ids = range(3000).map((at) => `u${at}`);
  const prompts = [header({ version: 3 }), ...ids.map((id, at) => user(id, ids[at - 1] ?? null))];
  const edits = ids.map((id, at) =>
    edit(`m${at}`, at ? `m${at - 1}` : ids.at(-1), id, at % 2 ? `new${at}` : undefined),
  );
  const { session } = await imported([...prompts, ...edits.slice(0, 2000)]);
  await session.post('import', jsonLines([...prompts, ...edits]));
  const { messages } = await session.get('context');
  expect(messages.map(({ message }) => message.content)).toEqual(
    range(1500).map((at) => `new${2 * at + 1}`),
  );
});
