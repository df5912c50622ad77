import { beforeAll, expect, test } from '@jest/globals';
import { Deployment, words } from '../../support/deployment.js';
import { assistant, calls, user } from '../../support/messages.js';

let api, url;
beforeAll(async () => ({ api, url } = await new Deployment().serve()));

async function started(key) {
  const session = api.session(key);
  await session.append([user('Fix the export.'), assistant('On it.\n\u001b[2JDone.')]);
  return { session, cli: new Deployment({ URL: url, SESSION: session.key, ACTOR: 'ada' }) };
}

test('status says where the branch stands, and what is unfinished', async () => {
  const { session, cli } = await started();
  await session.post('checkpoints/base');
  await session.fork('side');
  await session.append([user('aside')], { branch: 'side' });
  await session.post('checkpoints/off-path', { branch: 'side' });
  await session.as('bob').append([calls('a')]);
  const effect = await session.queue({ needsApproval: true });
  const job = await session.merge(['side'], { strategy: 'verbatim' });

  const shown = await cli.succeed('status');
  expect(shown).toMatch(/On branch main at e4 .*\n3 messages.*\nLast move: append by bob/);
  expect(shown).toContain('Last checkpoint: base at e2, with 1 entry since');
  for (const row of ['bash (a)', `${job.id} merge (waiting)`, `${effect} send (awaiting approval)`])
    expect(shown).toContain(`:\n  ${row}\n`);
  expect(shown).toContain('lacks:\n  side at e3');
  expect(JSON.parse(await cli.succeed('status --branch side --json'))).toMatchObject({
    session: session.key,
    branch: 'side',
    active: false,
    checkpoint: { name: 'off-path', entriesSince: 0 },
    unfinishedJobs: [],
    unfinishedEffects: [],
    unmerged: [{ branch: 'main' }],
  });
});

test('show gives the whole entry at any ref, and the notes of a checkpoint', async () => {
  const { session, cli } = await started();
  await session.post('checkpoints/base', { notes: { task: 'Export' } });
  await session.call('PATCH', 'state', { state: { model: 'other' } });

  expect(await cli.succeed('show')).toMatch(/^state e3\nParent: +e2[^]*"model": "other"/);
  expect(await cli.succeed('show base')).toMatch(
    /^checkpoint base[^]*Export[^]*message e2[^]*assistant\n {2}On it\.\n {2}\\u001b\[2JDone\./,
  );
  expect(await cli.succeed('show e0')).toContain('The start of the session');
  expect(JSON.parse(await cli.succeed('show base~1 --json'))).toMatchObject({
    id: 'e1',
    message: user('Fix the export.'),
    checkpoint: null,
  });
  expect((await cli.run(words('show absent'))).code).toBe(3);
});

test('undo says what it took back, and its redo command works', async () => {
  const { session, cli } = await started();
  const shown = await cli.succeed('undo');
  expect(shown).toMatch(/^Undid the append by .*\nmain has moved from e2 to e0\./);
  expect((await cli.run(words('undo'))).code).toBe(3);
  await new Deployment({ URL: url }).succeed(/To redo: anabranch (.*)/.exec(shown)[1]);
  expect(await session.contents()).toHaveLength(2);
  expect((await cli.run(words('undo --if-version 1'))).code).toBe(4);
  expect(JSON.parse(await cli.succeed('undo --json')).undone.kind).toBe('restore');
});

test('session switch - goes back and forth', async () => {
  const { session, cli } = await started();
  expect((await cli.run(words('session switch -'))).code).toBe(3);
  await session.post('branches', { name: 'side', switch: true });
  await session.keyed('changes-nothing').post('switch/side');
  expect(await cli.succeed('session switch -')).toContain('Switched to main');
  expect(await cli.succeed('session switch -')).toContain('Switched to side');
});

test('a checkpoint is found in any session, unless its name is ambiguous or --session names another', async () => {
  const cli = new Deployment({ URL: url });
  for (const key of ['one', 'two', 'two-more']) {
    const { session } = await started(key);
    await session.post(`checkpoints/only-${key}`, { at: 'e1' });
    if (key !== 'one') await session.post('checkpoints/shared', { at: 'e1' });
  }
  expect(await cli.succeed('checkpoint show only-two')).toContain('of `two`');
  expect(await cli.succeed('resume only-one --yes')).toContain('current session is now one');
  expect(await cli.succeed('status')).toMatch(/^Session one\nOn branch main at e1/);

  expect(await cli.run(words('resume shared --yes'))).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('Give --session two or --session two-more.'),
  });
  expect(await cli.run(words('resume only-two --yes --session one'))).toMatchObject({
    code: 3,
    stderr: expect.stringContaining('give --session two.'),
  });
  expect((await cli.run(words('resume absent --yes'))).code).toBe(3);
  expect((await api.session('two').get('')).head).toBe('e2');
  await cli.succeed('resume shared --yes --session two');
  expect((await api.session('two').get('')).head).toBe('e1');
  expect((await api.session('two-more').get('')).head).toBe('e2');

  const keysOf = async (line, settings) =>
    JSON.parse(await cli.succeed(line, { settings })).items.map(({ session }) => session);
  expect(await keysOf('resume --json --session two')).toEqual(['two']);
  expect(await keysOf('resume --json --prefix one', { SESSION: 'two' })).toEqual(['one']);
  expect((await cli.run(words('resume --session absent'))).code).toBe(3);
});
