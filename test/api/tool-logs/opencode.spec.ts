import { join } from 'node:path';
import { beforeAll, describe, expect, test } from '@jest/globals';
import { Database } from '#sqlite';
import { Deployment } from '../../support/deployment.js';
import { scratchFolder } from '../../support/folders.js';
import { answer, question, worksOnceImported } from '../../support/logs/imported-sessions.js';
import { importInto, rendered } from '../../support/providers/rendering.js';

let api, cli;
beforeAll(async () => {
  const server = await new Deployment().serve();
  [api, cli] = [server.api, new Deployment({ URL: server.url })];
});

const text = (words, fields) => ({ type: 'text', text: words, ...fields });
const step = { type: 'step-start' };
const tool = (callID, state) => ({
  type: 'tool',
  callID,
  tool: 'bash',
  state: { status: 'completed', input: {}, output: 'found', ...state },
});
const message =
  (role) =>
  (id, parts = [text(id)], info = {}) => ({
    info: { id, role, ...info },
    parts,
  });
const [prompt, reply] = [message('user'), message('assistant')];
const compaction = (id, tail, info) => [
  prompt(`${id}?`, [{ type: 'compaction', tail_start_id: tail }]),
  reply(id, [text(id)], { parentID: `${id}?`, summary: true, finish: 'stop', ...info }),
];
const ASKED = 'What did we do so far?';
const talk = [prompt('a'), reply('b'), prompt('c'), reply('d')];

const fileOf = (messages, info) =>
  JSON.stringify({ info: { id: 'ses_1', title: 'Health', ...info }, messages }, null, 2);

async function imported(messages, info) {
  const session = api.session();
  const { format, report } = await importInto(session, fileOf(messages, info));
  expect(format).toBe('opencode');
  return { session, report };
}

describe('the conversation of an opencode export', () => {
  test.each([
    [
      "has each step's results after its calls",
      [prompt('a'), reply('r', [step, tool('x'), text('b'), step, text('c'), { type: 'patch' }])],
      ['a', 'call x', 'b', 'found', 'c'],
    ],
    [
      'has synthetic text and images, but not ignored text or the parts of inlined files',
      [
        prompt('p', [
          text('shown only', { ignored: true }),
          text('inlined', { synthetic: true }),
          { type: 'file', mime: 'text/plain', url: 'file:///a.ts' },
          { type: 'file', mime: 'image/png', url: 'data:image/png;base64,AAAA' },
        ]),
      ],
      ['inlined', 'image'],
    ],
    [
      'has pruned and unfinished calls as opencode sends them',
      [
        prompt('a'),
        reply('r', [
          tool('x', { time: { compacted: 1 } }),
          tool('y', { status: 'running' }),
          tool('z', { status: 'error', metadata: { interrupted: true, output: 'so far' } }),
        ]),
      ],
      [
        ...['a', 'call x', 'call y', 'call z'],
        ...['[Old tool result content cleared]', '[Tool execution was interrupted]', 'so far'],
      ],
    ],
    [
      'leaves out a reply that failed, and keeps one that was stopped',
      [
        prompt('a'),
        reply('failed', undefined, { error: { name: 'APIError' } }),
        reply('stopped', undefined, { error: { name: 'MessageAbortedError' } }),
      ],
      ['a', 'stopped'],
    ],
    ['starts with the summary', [...talk, ...compaction('s'), prompt('e')], [ASKED, 's', 'e']],
    [
      'has the kept messages after the latest summary',
      [...talk, ...compaction('s', 'c'), prompt('e'), reply('f'), ...compaction('t', 'e')],
      [ASKED, 't', 'e', 'f'],
    ],
    [
      'is unchanged by a compaction that failed',
      [...talk, ...compaction('s', 'c', { error: { name: 'APIError' } })],
      ['a', 'b', 'c', 'd'],
    ],
  ])('%s', async (_, messages, said) => {
    const { session, report } = await imported(messages);
    expect(await session.said()).toEqual(said);
    expect(report.warnings).toBeUndefined();
  });

  test('marks the calls that failed', async () => {
    const calls = [
      tool('x', { status: 'error', error: 'No such file.' }),
      tool('y', { metadata: { exit: 2 } }),
      tool('z', { metadata: { exit: 0 } }),
    ];
    const { session } = await imported([prompt('a'), reply('r', calls)]);
    const { messages } = await rendered(session, 'anthropic');
    expect(messages.at(-1).content.map(({ is_error }) => !!is_error)).toEqual([true, true, false]);
  });

  test.each([
    [{ messageID: 'c' }, ['a', 'one', 'two']],
    [{ messageID: 'b', partID: 'p2' }, ['a', 'one']],
  ])('ends where it was undone: %j', async (revert, said) => {
    const parts = [text('one', { id: 'p1' }), text('two', { id: 'p2' })];
    const { session, report } = await imported(talk.with(1, reply('b', parts)), { revert });
    expect(await session.said()).toEqual(said);
    expect(report.warnings).toEqual([expect.stringContaining('undone')]);
  });
});

test.each([
  { id: 'msg_1', sessionID: 'ses_1', role: 'assistant', time: { created: 1 } },
  { id: 'prt_1', sessionID: 'ses_1', messageID: 'msg_1', type: 'reasoning', text: 'hmm' },
])("a file of opencode's older storage is refused by name (%#)", async (piece) => {
  await expect(importInto(api.session(), JSON.stringify(piece))).rejects.toThrow('older storage');
});

describe('an import of an opencode export', () => {
  test.each([
    [[prompt('e', [{ type: 'hologram' }])], /"hologram"/],
    [[prompt('e', [{ type: 'file', mime: 'image/png', url: 'file:///a.png' }])], /lacks that file/],
    [compaction('s', 'gone'), /last compaction/],
  ])('says what the context lacks (%#)', async (more, warning) => {
    const { report } = await imported([...talk, ...more]);
    expect(report.warnings).toEqual([expect.stringMatching(warning)]);
  });

  test('stays on main when opencode has rewritten a reply', async () => {
    const { session } = await imported([
      prompt('a'),
      reply('r', [tool('x', { status: 'running' })]),
    ]);
    const finished = fileOf([prompt('a'), reply('r', [tool('x')]), reply('b')]);
    expect((await importInto(session, finished)).branch).toBe('main');
    expect(await session.said()).toEqual(['a', 'call x', 'found', 'b']);
  });

  test('of an older export does not undo the pruning in a newer one', async () => {
    const withCall = (time) => [
      prompt('a'),
      reply('r', [tool('x', { time })], { time: { completed: Date.UTC(2026, 0) } }),
    ];
    const { session } = await imported(withCall({ compacted: Date.UTC(2026, 1) }));
    expect((await importInto(session, fileOf(withCall({})))).branch).toBe('import/1');
  });
});

const fileAbout = (...topics) =>
  fileOf(
    topics.flatMap((topic) => [
      prompt(`${topic}-1`, [text(question(topic))]),
      reply(`${topic}-2`, [step, tool(`call_${topic}`)]),
      reply(`${topic}-3`, [step, text(answer(topic))]),
    ]),
  );

worksOnceImported('opencode', fileAbout, () => api.session());

describe("opencode's store", () => {
  const quoted = (value) => `'${JSON.stringify(value)}'`;

  const TABLES = [
    'CREATE TABLE session (id, title, revert, time_created, time_updated)',
    'CREATE TABLE message (id PRIMARY KEY, session_id, time_created, data)',
    'CREATE TABLE part (id PRIMARY KEY, message_id, data)',
  ];

  const rowsOf = (session, time, { info: { id, ...info }, parts }) => [
    `INSERT OR REPLACE INTO message VALUES ('${id}', '${session}', ${time}, ${quoted(info)})`,
    ...parts.map(
      (part, at) => `INSERT OR REPLACE INTO part VALUES ('${id}-${at}', '${id}', ${quoted(part)})`,
    ),
  ];

  async function importedAfter(path, statements) {
    const database = await Database.open(path, { synchronous: 'NORMAL' });
    database.exec(statements.join(';'));
    database.close();
    const { stdout } = await cli.run(['import', path, '--json']);
    return JSON.parse(stdout);
  }

  test('gives a session for each of its own, and extends them later', async () => {
    const path = join(scratchFolder(), 'opencode.db');
    const first = await importedAfter(path, [
      ...TABLES,
      'CREATE TABLE session_message (id, session_id, type, time_created)',
      `INSERT INTO session VALUES ('ses_grows', 'Health', NULL, 1, 1), ('ses_empty', '', NULL, 2, 2),
        ('ses_undone', '', ${quoted({ messageID: 'y' })}, 3, 3), ('ses_newer', '', NULL, 4, 4)`,
      "INSERT INTO session_message VALUES ('m', 'ses_newer', 'user', 5)",
      ...rowsOf('ses_grows', 2, reply('b', [text('one'), text('two')])),
      ...rowsOf('ses_grows', 1, prompt('z')),
      ...rowsOf('ses_undone', 1, prompt('x')),
      ...rowsOf('ses_undone', 2, prompt('y')),
    ]);
    expect(first.items).toHaveLength(2);
    expect(first.skipped).toEqual([
      expect.objectContaining({ detail: expect.stringContaining('opencode') }),
    ]);
    expect(await api.session('ses_undone').said()).toEqual(['x']);

    await importedAfter(path, [
      ...rowsOf('ses_grows', 1, prompt('z', undefined, { summary: { diffs: [] } })),
      ...rowsOf('ses_grows', 3, prompt('c')),
    ]);
    expect(await api.session('ses_grows').said()).toEqual(['z', 'one', 'two', 'c']);
    expect(await api.session('ses_grows').get('')).toMatchObject({ title: 'Health' });
  });

  test('skips a session with a row that is cut short, and names the row', async () => {
    const { items, skipped } = await importedAfter(join(scratchFolder(), 'opencode.db'), [
      ...TABLES,
      "INSERT INTO session VALUES ('ses_cut', '', NULL, 1, 1), ('ses_whole', '', NULL, 2, 2)",
      ...rowsOf('ses_cut', 1, prompt('a')),
      ...rowsOf('ses_whole', 1, prompt('b')),
      `UPDATE part SET data = '{"type":"text","text":"a","ignored":tr' WHERE id = 'a-0'`,
    ]);
    expect(items).toHaveLength(1);
    expect(skipped).toEqual([
      expect.objectContaining({ detail: expect.stringContaining('"a-0"') }),
    ]);
  });
});
