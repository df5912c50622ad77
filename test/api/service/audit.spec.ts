import { beforeAll, expect, test } from '@jest/globals';
import { fillWithEverything } from '../../support/busy-session.js';
import { Deployment } from '../../support/deployment.js';
import { testOnce } from '../../support/jest/once.js';
import { assistant, turns, user } from '../../support/messages.js';
import { until } from '../../support/waiting.js';

let deployment;
let api;
let url;
beforeAll(async () => {
  deployment = new Deployment();
  ({ api, url } = await deployment.serve());
  await fillWithEverything(api.session('busy'), 'plugh');
});

const run = (line, options) => deployment.succeed(`${line} --url ${url}`, options);
const rowsOf = (text) => text.trimEnd().split('\n');

testOnce(
  'audit says who forked, restored or merged what, and from where, in each format',
  async () => {
    const which = 'audit --prefix busy --type BranchForked,BranchRestored,BranchMerged';
    expect(
      rowsOf(await run(which))
        .slice(1)
        .map((row) => row.split(/ {2,}/).toSpliced(1, 2)),
    ).toEqual([
      ['busy', 'scout', 'BranchForked', 'plugh', 'from main (e5)'],
      ['busy', 'anabranch', 'BranchMerged', 'main', 'j6 for lead, from plugh (e7)'],
      ['busy', 'scout', 'BranchRestored', 'plugh', 'from e7 to e5 (plugh-mark)'],
    ]);
    const events = await api.session('busy').all('log');
    const merged = events.find(({ type }) => type === 'BranchMerged');
    expect(rowsOf(await run(`${which} --actor lead --format csv`))).toEqual([
      'session,revision,time,actor,verified,requestedBy,type,branch,from,to,detail,hash',
      `busy,${merged.revision},${merged.time},anabranch,false,lead,BranchMerged,main,e7,e8,"j6 for lead, from plugh (e7)",${merged.hash}`,
    ]);
    expect(rowsOf(await run('audit -s busy --format jsonl')).map((row) => JSON.parse(row))).toEqual(
      events,
    );
    expect(rowsOf(await run('log -s busy --format csv'))).toHaveLength(events.length + 1);
    expect(rowsOf(await run('log -s busy --format csv --type SessionDeleted'))).toHaveLength(1);
  },
);

testOnce('names stay text in a spreadsheet, and none can pass for verified', async () => {
  await api.session('@sum,"x"').as('=1+1').call('PUT', '');
  await api.session('@mark').as(Buffer.from('✓ ada').toString('latin1')).call('PUT', '');
  expect(rowsOf(await run('audit --prefix @sum --format csv'))[1]).toMatch(
    /^"'@sum,""x""",0,[^,]+,'=1\+1,false,/,
  );
  expect(await run('audit --prefix @mark')).toContain('\\u2713 ada');
});

test('a context at a time is what the model saw then', async () => {
  const session = api.session();
  await session.append([user('then')]);
  const [{ time }] = await session.all('history');
  await until('the clock has moved', () => Date.now() > Date.parse(time));
  await session.restore('e0');
  await session.append([user('now')]);
  expect(
    JSON.parse(await run(`context --ref main@${time} -s ${session.key} --json`)).messages,
  ).toEqual([user('then')]);
});

testOnce('a replay says what each event did to its branch', async () => {
  const session = api.session();
  await session.append(turns(25));
  await session.call('PATCH', 'state', { state: { model: 'm' } });
  await session.post('checkpoints/c');
  await session.fork('idea', 'e2');
  await session.restore('e24');
  const moves = (await session.all('replay', { limit: 2 })).map(({ move }) => move);
  expect(moves).toMatchObject([
    null,
    {
      before: 'e0',
      head: 'e25',
      added: { count: 25, entries: { length: 20, 19: { id: 'e25', preview: 'm25' } } },
      removed: { count: 0 },
    },
    { stateChanges: [{ field: 'model', from: null, to: 'm' }] },
    null,
    { before: null, head: 'e2', added: { count: 0 } },
    {
      removed: { count: 2, entries: [{ id: 'e25' }, { id: 'e26' }] },
      stateChanges: [{ from: 'm', to: null }],
    },
  ]);

  expect(
    rowsOf(await run(`replay -s ${session.key} --after 4`))
      .slice(1, 4)
      .map((row) => row.trim()),
  ).toEqual(['- e25 user: m25', '- e26 state: model', 'model: "m" -> null']);
  const stepped = await run(`replay -s ${session.key} --after 1 --step`, { input: '\nq\n\n' });
  expect(stepped.match(/^\d+/gm)).toEqual(['2', '3']);
  expect((await run('replay -s busy')).match(/^\d+/gm)).toHaveLength(
    (await api.session('busy').eventTypes()).length,
  );
});

test('each message of a context leads to its actor and branch, through merges of merges and a compaction', async () => {
  const session = api.session();
  const write = (actor, branch, message) => session.as(actor).append([message], { branch });
  await write('lead', 'main', user('task'));
  for (const name of ['a', 'b']) await session.fork(name);
  await write('ann', 'a', assistant('by ann'));
  await write('bob', 'b', assistant('by bob'));
  await session.as('bob').merge(['a'], { branch: 'b' });
  await session.as('lead').merge(['b'], { strategy: 'verbatim' });

  const by = (id, branch, entries) => ({ actor: { id }, branch, ...(entries && { entries }) });
  const broughtBy = { requestedBy: { id: 'lead' }, branch: 'main' };
  const { items } = await session.get('blame');
  expect(items.map(({ entry }) => entry)).toEqual([
    ...new Set((await session.get('context')).entries),
  ]);
  expect(items).toMatchObject([
    { ...by('lead', 'main'), broughtBy: null, summarizes: [] },
    { ...by('bob', 'b'), entry: 'e5', original: 'e3', broughtBy },
    { ...by('anabranch', 'b'), original: 'e4', broughtBy, summarizes: [by('ann', 'a', ['e2'])] },
  ]);
  expect(await run(`blame -s ${session.key}`)).toContain('stands for 1 message by ann on a: e2');

  await session.as('carl').compact({ summary: 'all of it', keepTokens: 0 });
  expect((await session.get('blame')).items).toMatchObject([
    {
      broughtBy: { requestedBy: { id: 'carl' } },
      summarizes: [by('lead', 'main', ['e1']), by('bob', 'b', ['e3']), by('ann', 'a', ['e2'])],
    },
  ]);
});

test('who deleted a session is still found after its key has been used and deleted again', async () => {
  const session = api.session('twice');
  for (const actor of ['first-deleter', 'second-deleter']) {
    await session.call('PUT', '');
    await session.as(actor).call('DELETE', '');
  }
  for (const command of ['audit', 'log -s twice'])
    expect(await run(`${command} --actor first-deleter`)).toMatch(
      /second-deleter +SessionDeleted +deleted before by first-deleter at/,
    );
});
