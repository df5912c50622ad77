// Codex's forks and reverts start new files, which point into older ones.

import { randomUUID } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { beforeAll, describe, expect, test } from '@jest/globals';
import { Deployment } from '../../support/deployment.js';
import { folderWith, zstd } from '../../support/logs/log-folders.js';
import { codex, item, jsonLines } from '../../support/log-lines.js';

let api, cli;
beforeAll(async () => {
  const server = await new Deployment().serve();
  [api, cli] = [server.api, new Deployment({ URL: server.url })];
});

let clock = Date.UTC(2026, 2, 1);
const now = () => new Date((clock += 1000)).toISOString();

/** A file that inherits `from` another up to the prompt `before`. With a `thread` it is a revert. */
function rollout(prompts, { from, before, thread, system = 'Be Codex.' } = {}) {
  const id = randomUUID();
  const end = from?.all.findIndex(({ payload }) => payload.content?.[0].text === before);
  const inherited = from?.all.slice(0, before === undefined ? undefined : end) ?? [];
  const header = codex.line('session_meta', {
    id: thread ?? id,
    history_mode: 'paginated',
    base_instructions: { text: system },
    history_base: from && { thread_id: from.id, end_ordinal_exclusive: inherited.length },
  });
  const own = [header, ...prompts.map((words) => codex.item(item.message('user', words)))].map(
    (line, at) => ({ ...line, timestamp: now(), ordinal: inherited.length + at }),
  );
  const time = own[0].timestamp.slice(0, 19).replaceAll(':', '-');
  const key = `rollout-${time}-${thread ? `${thread}_` : ''}${id}`;
  const all = [...inherited, ...own];
  return { id, key, name: `${key}.jsonl`, all, text: jsonLines(own), joined: jsonLines(all) };
}

/** A thread that is reverted twice, and a fork that is reverted within itself and to before its start. */
function family() {
  const t0 = rollout(['a', 'b', 'c']);
  const t1 = rollout(['d', 'e'], { from: t0, before: 'c', thread: t0.id });
  const f0 = rollout(['f', 'g'], { from: t1 });
  const t2 = rollout(['h'], { from: t1, before: 'e', thread: t0.id });
  const f1 = rollout(['i'], { from: f0, before: 'g', thread: f0.id });
  const f2 = rollout(['j'], { from: t0, before: 'b', thread: f0.id });
  return { t0, t1, t2, f0, f1, f2 };
}

const filesOf = (rollouts) => Object.fromEntries(rollouts.map(({ name, text }) => [name, text]));
const importing = async (path) => JSON.parse(await cli.succeed(`import ${path} --json`));
const linesIn = (file) => String(file).trimEnd().split('\n').map(JSON.parse);
const restoresIn = async (session) =>
  (await session.eventTypes()).filter((type) => type === 'BranchRestored').length;

describe('the command', () => {
  test('finds bases in other days, in the archive and compressed, and the name of the thread', async () => {
    const { t0, t1, f0 } = family();
    const home = folderWith({
      [`archived_sessions/${t0.name}.zst`]: zstd(t0.text),
      [`sessions/2026/02/28/${t1.name}`]: t1.text.trimEnd(),
      [`sessions/2026/03/01/${f0.name}`]: f0.text,
      'session_index.jsonl': jsonLines(
        ['Old', 'New'].map((thread_name) => ({ id: f0.id, thread_name })),
      ),
    });
    const { session, report } = await importing(join(home, 'sessions/2026/03/01', f0.name));
    expect([session, report.warnings]).toEqual([f0.key, undefined]);
    expect(await api.session(session).said()).toEqual(['a', 'b', 'd', 'e', 'f', 'g']);
    expect((await api.session(session).get('')).title).toBe('New');
  });

  test('gives a folder one session for each thread, and changes nothing the second time', async () => {
    const all = family();
    const folder = folderWith(filesOf(Object.values(all)));
    const { items } = await importing(folder);
    expect(new Set(items.map(({ session }) => session))).toEqual(new Set([all.t0.key, all.f0.key]));
    const [thread, fork] = [all.t0, all.f0].map(({ key }) => api.session(key));
    expect(await thread.said()).toEqual(['a', 'b', 'd', 'h']);
    expect(await fork.said()).toEqual(['a', 'j']);

    const branches = () => Promise.all([thread.all('branches'), fork.all('branches')]);
    const before = await branches();
    await importing(folder);
    expect(await branches()).toEqual(before);
  });

  test.each([
    ['is absent', () => ({})],
    ['is too short', (t0) => ({ [t0.name]: jsonLines(t0.all.slice(0, 2)) })],
    ['is damaged', (t0) => ({ [`${t0.name}.zst`]: zstd(t0.text).subarray(0, 20) })],
  ])('imports what there is if a base %s, and names that file', async (_, base) => {
    const { t0, t1, t2 } = family();
    const folder = folderWith({ ...base(t0), ...filesOf([t1, t2]) });
    const { session, report } = await importing(join(folder, t2.name));
    expect(await api.session(session).said()).toEqual(['d', 'h']);
    expect(report.warnings).toEqual([expect.stringContaining(`rollout-*${t0.id}.jsonl`)]);
  });

  test('says when a revert has left the file behind', async () => {
    const { t0, t1, t2 } = family();
    const folder = folderWith(filesOf([t0, t1, t2]));
    const { code, stderr } = await cli.run(['import', join(folder, t0.name)]);
    expect([code, stderr]).toEqual([0, expect.stringContaining(t2.name)]);
  });

  test('stops at files that inherit from each other', async () => {
    const first = rollout(['a']);
    const second = rollout(['b'], { from: first });
    first.all[0].payload.history_base = { thread_id: second.id, end_ordinal_exclusive: 4 };
    const folder = folderWith({ ...filesOf([second]), [first.name]: jsonLines(first.all) });
    const { session, report } = await importing(join(folder, second.name));
    expect(await api.session(session).said()).toEqual(['a', 'b']);
    expect(report.warnings).toEqual([expect.stringContaining(second.id)]);
  });
});

describe('the server', () => {
  const ordersOf = (list) =>
    list.length === 0
      ? [[]]
      : list.flatMap((one) =>
          ordersOf(list.filter((x) => x !== one)).map((rest) => [one, ...rest]),
        );

  async function importedInOrder(rollouts) {
    const session = api.session();
    for (const { joined } of rollouts) await session.post('import', joined);
    return session;
  }

  test.each([
    [['t0', 't1', 't2'], 'abdh'],
    [['f0', 'f1', 'f2'], 'aj'],
  ])('ends at the last of %j, whichever comes first', async (names, said) => {
    const all = family();
    const rollouts = names.map((name) => all[name]);
    expect(await restoresIn(await importedInOrder(rollouts))).toBe(2);
    for (const order of ordersOf(rollouts)) {
      const session = await importedInOrder(order);
      const events = await session.eventTypes();
      for (const { joined } of rollouts) await session.post('import', joined);
      expect(await session.eventTypes()).toEqual(events);
      expect(await session.said()).toEqual([...said]);
    }
  });

  test('restores to the start for a revert that inherits nothing', async () => {
    const first = rollout(['a']);
    const session = await importedInOrder([first, rollout(['b'], { thread: first.id })]);
    expect([await session.said(), await restoresIn(session)]).toEqual([['b'], 1]);
  });

  test.each([
    ['a fork', (from) => rollout(['c'], { from, before: 'b' }).joined],
    ['another thread', () => rollout(['c']).joined],
    ['a revert without its base', (from) => rollout(['c'], { from, thread: from.id }).text],
  ])('takes nothing back for %s', async (_, fileAfter) => {
    const first = rollout(['a', 'b']);
    const session = await importedInOrder([first]);
    expect((await session.post('import', fileAfter(first))).branch).toBe('import/1');
    expect(await session.said()).toEqual(['a', 'b']);
  });

  test("takes a fork's own instructions", async () => {
    const fork = rollout(['b'], { from: rollout(['a']), system: 'Be brief.' });
    const { state } = await (await importedInOrder([fork])).get('context');
    expect(state.system).toBe('Be brief.');
  });

  describe('exports one header and consecutive ordinals', () => {
    const plain = (session) => session.append([{ role: 'user', content: 'more' }]);
    const own = (session) => session.append([codex.item(item.message('user', 'more'))]);

    test.each([
      ['of one file, after a plain message', 't0', plain],
      ["of one file, after a line in Codex's format", 't0', own],
      ['of several files', 'f1', () => undefined],
      ['of several files, after a plain message', 'f1', plain],
      ['after a compaction', 'f1', (session) => session.compact({ summary: 's', keepTokens: 1 })],
    ])('%s', async (_, name, change) => {
      const { [name]: file } = family();
      const session = await importedInOrder([file]);
      await change(session);
      const lines = linesIn(await session.file());
      expect(lines.map(({ ordinal }) => ordinal)).toEqual([...lines.keys()]);
      const { id } = linesIn(file.text)[0].payload;
      const headers = lines.filter(({ type }) => type === 'session_meta');
      expect(headers.map(({ payload }) => [payload.id, payload.history_base])).toEqual([
        [id, undefined],
      ]);
      const copy = await importedInOrder([{ joined: jsonLines(lines) }]);
      expect(await copy.said()).toEqual(await session.said());
    });
  });

  test('exports a file that came without its base so that it still points there', async () => {
    const { t1 } = family();
    const session = await importedInOrder([{ joined: t1.text }]);
    await session.append([{ role: 'user', content: 'more' }]);
    const lines = linesIn(await session.file());
    expect(lines.slice(0, -1)).toEqual(linesIn(t1.text));
    expect(lines.at(-1).ordinal).toBe(t1.all.length);
  });
});

test('an export to a folder is a new thread, with the command that resumes it', async () => {
  const { f1 } = family();
  const session = api.session();
  await session.post('import', f1.joined);
  const home = folderWith({});
  const save = async (out) =>
    JSON.parse(await cli.succeed(`-s ${session.key} export --json --out ${join(home, out)}`));

  const { file, ...advice } = await save('sessions');
  const { id } = linesIn(readFileSync(file))[0].payload;
  expect(f1.joined).not.toContain(id);
  expect(basename(file)).toMatch(
    new RegExp(`^rollout-\\d{4}(-\\d\\d){2}T\\d\\d(-\\d\\d){2}-${id}.jsonl$`),
  );
  expect(advice).toEqual({ command: `codex resume ${id}` });
  expect((await save('elsewhere')).note).toContain('move it');
  expect((await save('named.jsonl')).note).toContain('id of the original thread');
});
