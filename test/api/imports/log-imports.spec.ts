// A tool's log as a file that is damaged, grows and diverges, and as a session like any other.

import { beforeAll, expect, test } from '@jest/globals';
import { Deployment } from '../../support/deployment.js';
import { claude, codex, item, jsonLines, pi } from '../../support/log-lines.js';
import { assistant, range, user } from '../../support/messages.js';
import { until } from '../../support/waiting.js';

const chain = (ids, first = null) =>
  ids.map((id, at) => (at % 2 ? claude.reply : claude.user)(id, ids[at - 1] ?? first));
const LOG = chain(['a', 'b', 'c', 'd']);
const FILE = jsonLines(LOG);

let api;
beforeAll(async () => ({ api } = await new Deployment().serve()));

async function imported(file) {
  const session = api.session();
  return { session, ...(await session.post('import', file)) };
}

test.each([
  ['CRLF', FILE.replaceAll('\n', '\r\n')],
  ['a byte-order mark', `\ufeff${FILE}`],
  ['blank lines', `\n${FILE.replaceAll('\n', '\n \n')}`],
  ['no final line feed', FILE.trimEnd()],
  ['spaces in its JSON', FILE.replaceAll('":', '": ')],
])('a file with %s is the same log, and comes back as it was saved', async (_, file) => {
  const { session, report } = await imported(file);
  expect(report.notes).toEqual([]);
  expect((await session.get('context')).messages).toEqual(LOG);
  expect(String(await session.file())).toBe(file);
  expect((await session.post('import', FILE)).report).toMatchObject({ added: 0, forked: false });
});

test('a file whose lines end in carriage returns alone is one line of whole records', async () => {
  const { session, report } = await imported(FILE.replaceAll('\n', '\r'));
  expect(report.notes).toMatchObject([{ line: 1, kind: 'glued' }]);
  expect((await session.get('context')).messages).toEqual(LOG);
});

test('damage costs no line around it, is reported by line, and comes back in an export', async () => {
  const [a, b, c, d, e] = chain(['a', 'b', 'c', 'd', 'e']).map((line) => JSON.stringify(line));
  const file = Buffer.from(
    `junk\xff\n${a}\n${b.slice(0, 90)}${c}\n${d}\n${e.slice(0, -1)}`,
    'latin1',
  );
  const { session, report } = await imported(file);
  expect(await session.said()).toEqual(['a', 'c', 'd']);
  expect(report.notes.map(({ line, kind }) => `${line} ${kind}`)).toEqual([
    ...['1 damaged', '3 damaged', '3 glued', '3 bridged', '5 damaged'],
  ]);
  expect(await session.file()).toEqual(file);
  expect(JSON.stringify(await session.all('log'))).not.toContain('junk');
});

test('a file that was cut while its tool wrote goes on from there', async () => {
  const { session } = await imported(FILE.slice(0, -40));
  const { report, branch } = await session.post('import', FILE);
  expect({ branch, ...report }).toMatchObject({ branch: 'main', messages: 4, added: 1, notes: [] });
  expect(String(await session.file())).toBe(FILE);
  expect(String(await session.file({ ref: 'e2' }))).toBe(jsonLines(LOG.slice(0, 2)));
});

test('a log that has diverged goes to a new branch, and grows there', async () => {
  const { session } = await imported(FILE);
  const other = chain(['a', 'b', 'x', 'y']);
  expect(await session.post('import', jsonLines(other.slice(0, 3)))).toMatchObject({
    branch: 'import/1',
    report: { added: 1, forked: true },
  });
  expect((await session.post('import', jsonLines(other))).branch).toBe('import/1');
  expect(await session.said({ ref: 'import/1' })).toEqual(['a', 'b', 'x', 'y']);
  expect(String(await session.file())).toBe(FILE);
  expect(await session.post('import', jsonLines(chain(['a', 'b', 'x', 'z'])))).toMatchObject({
    branch: 'import/2',
    report: { added: 1 },
  });
});

test('a write beside a long import stops it if it is fenced, and the refusal says how far it got', async () => {
  const { session, version } = await imported(FILE);
  const file = jsonLines([
    ...LOG,
    ...chain(
      range(40_000).map((at) => `m${at}`),
      'd',
    ),
  ]);
  const refused = session.refusal('POST', `import?ifVersion=${version}`, file);
  await until(
    'the import has begun',
    async () => (await session.get('branches/main')).version > version,
  );
  await session.append([user('beside')]);
  const { code, added, detail } = await refused;
  expect({ code, detail }).toEqual({
    code: 'stale_write',
    detail: expect.stringContaining(`storing ${added} lines on "main"`),
  });
  expect((await session.all('branches')).map(({ messageCount }) => messageCount)).toEqual([
    added + 5,
  ]);
});

test('a long log takes many commands, and its retry gets the first answer', async () => {
  const ids = range(3500).map((at) => `m${at}`);
  const lines = [...chain(ids), claude.user('again', 'm3')];
  lines[10] = claude.user('m10', 'm9', { toolUseResult: 'x'.repeat(3_000_000) });
  const file = jsonLines(lines);
  const session = api.session();
  await session.post('import', jsonLines(lines.slice(0, 5)));

  const keyed = session.keyed('once');
  const [first, twin] = await Promise.all(range(2).map(() => keyed.post('import?ifEpoch=0', file)));
  expect(first.report).toMatchObject({ added: 3496, notes: [{ line: 3501, kind: 'rewind' }] });
  await session.append([user('later')]);
  expect([twin, await keyed.post('import', file)]).toEqual([first, first]);
  expect((await keyed.refusal('POST', 'import', FILE)).code).toBe('idempotency_mismatch');

  const types = await session.eventTypes();
  expect(types.filter((type) => type === 'MessagesAppended').length).toBeGreaterThan(5);
  expect(types.filter((type) => type === 'TranscriptImported')).toHaveLength(2);
  expect(await session.said()).toEqual(['m0', 'm1', 'm2', 'm3', 'again', 'later']);
  expect(String(await session.file({ ref: first.head })) === file).toBe(true);
  expect((await session.get('verify')).ok).toBe(true);
});

const LOGS = {
  'claude-code': [
    ...chain(['a', 'b', 'left']),
    claude.progress('p', 'b'),
    claude.user('c', 'p'),
  ].concat([
    claude.thinking('t', 'c', 'm'),
    claude.call('x', 't', 'm'),
    claude.result('done', 'x'),
  ]),
  pi: [
    pi.header({ version: 3 }),
    pi.user('a', null),
    pi.reply('b', 'a'),
    pi.user('left', 'b'),
  ].concat([pi.user('c', 'b'), pi.call('x', 'c'), pi.result('done', 'x')]),
  codex: [codex.header('')].concat(
    codex.prompt('a'),
    codex.reply('b'),
    codex.prompt('left'),
    codex.event('thread_rolled_back', { num_turns: 1 }),
    codex.prompt('c'),
    [item.reasoning, item.call('x'), item.output('x', 'done')].map(codex.item),
  ),
  'openai-responses': [
    user('a'),
    assistant('b'),
    user('c'),
    item.reasoning,
    item.call('x'),
    item.output('x', 'done'),
  ],
};

test.each(Object.keys(LOGS))('a session of %s forks, merges and compacts', async (format) => {
  const said = ['a', 'b', 'c', 'call x', 'done'];
  const { session } = await imported(jsonLines(LOGS[format]));
  const { entries } = await session.get('context');
  await session.post('checkpoints/early', { at: entries[1] });
  for (const name of ['copy', 'summed']) await session.fork(name, 'early');

  const verbatim = await session.merge(['main'], { branch: 'copy', strategy: 'verbatim' });
  expect(verbatim).toMatchObject({ status: 'done', covers: entries.slice(2), leftOut: [] });
  expect(await session.said({ ref: 'copy' })).toEqual(said);

  const { summary } = await session.merge(['main'], { branch: 'summed' });
  expect(summary).not.toContain('left');
  expect((await session.said({ ref: 'summed' })).slice(-1)).toEqual([summary]);
  expect((await session.get('context', { ref: 'summed' })).formats).toEqual(
    range(4).map(() => format),
  );
  expect((await session.merge(['main'], { branch: 'summed' })).nothingNew).toBe(true);

  // The cut moves back from the result, over its call and the reasoning that led to that.
  await session.compact({ keepFrom: entries.at(-1), summary: 'So far.' });
  expect((await session.get('context')).entries.slice(3)).toEqual(entries.slice(3));
  expect((await session.said()).slice(1)).toEqual([
    'So far.',
    expect.any(String),
    'call x',
    'done',
  ]);
  await session.restore('early');
  expect(await session.said()).toEqual(['a', 'b']);
});

test('a line that knows nothing of a merge or a compaction does not undo them', async () => {
  const { session } = await imported(FILE);
  await session.compact({ keepFrom: 'id:c', summary: 'So far.' });
  const grown = jsonLines(chain(['a', 'b', 'c', 'd', 'e', 'f']));
  expect(await session.post('import', grown)).toMatchObject({
    branch: 'main',
    report: { notes: [] },
  });
  await session.fork('idea');
  await session.append([user('a plain message')], { branch: 'idea' });
  await session.merge(['idea'], { summary: 'Found.' });
  await session.append([claude.user('g', 'f')]);
  const line = expect.any(String);
  expect(await session.said()).toEqual([line, 'So far.', 'c', 'd', 'e', 'f', line, 'Found.', 'g']);
});

test("a tool's rewind fails a merge that waits, as any rewind does", async () => {
  const { session } = await imported(jsonLines([...chain(['a', 'b', 'c']), claude.call('x', 'c')]));
  await session.fork('idea', 'e2');
  await session.append([user('aside')], { branch: 'idea' });
  const { id, status } = await session.merge(['idea']);
  expect(status).toBe('waiting');
  await session.append([claude.user('d', 'b')]);
  expect((await session.settled(id)).error.code).toBe('stale_write');
  expect(await session.said()).toEqual(['a', 'b', 'd']);
});

test("taking back a tool's compaction takes its summary too", async () => {
  const lines = [pi.user('a', null), pi.reply('b', 'a'), pi.user('c', 'b')];
  lines.push(pi.line('compaction', 'k', 'c', { summary: 'k', firstKeptEntryId: 'b' }));
  const { session, version } = await imported(jsonLines(lines));
  await session.append([], { replaceLast: 1, ifVersion: version });
  expect(await session.said()).toEqual(['a', 'b', 'c']);
});
