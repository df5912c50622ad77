import { beforeAll, describe, expect, test } from '@jest/globals';
import { Deployment } from '../../support/deployment.js';
import {
  assistant,
  calls,
  range,
  result,
  toolResult,
  toolUse,
  user,
} from '../../support/messages.js';

const verbatim = { strategy: 'verbatim' };

let api;
beforeAll(async () => ({ api } = await new Deployment().serve()));

async function explored(trunk = [user('task'), assistant('ok')], aside = [assistant('found')]) {
  const session = api.session();
  await session.append(trunk);
  await session.fork('side');
  await session.append(aside, { branch: 'side' });
  return session;
}

const rolesOf = async (session) => (await session.get('context')).messages.map(({ role }) => role);

describe('a summary', () => {
  test('is extractive when no model is configured, says so, and keeps the dead end', async () => {
    const session = await explored(undefined, [calls('a'), result('a', 'Error: ENOSPC on /var')]);
    const job = await session.as('ada').merge(['side']);
    expect(job).toMatchObject({
      status: 'done',
      summarizer: 'extractive',
      before: 'e2',
      covers: ['e3', 'e4'],
      requestedBy: { id: 'ada' },
    });
    expect(job.summary).toContain('Error: ENOSPC on /var');
    expect((await session.contents()).at(-1)).toBe(job.summary);
    expect(await session.all('log', { type: 'BranchMerged', actor: 'ada' })).toHaveLength(1);
  });

  test.each([
    ['an assistant', [assistant('a')], ['assistant', 'user', 'assistant']],
    ['a user', [user('a')], ['user', 'assistant', 'user']],
    ['a tool', [calls('a'), result('a')], ['assistant', 'tool', 'assistant', 'user']],
  ])('after %s message does not change whose turn it is', async (_, trunk, roles) => {
    const session = await explored(trunk);
    await session.merge(['side'], { summary: 'mine' });
    expect(await rolesOf(session)).toEqual(roles);
  });

  test('can be previewed, edited, and landed for just what was previewed', async () => {
    const session = await explored();
    const preview = await session.merge(['side'], { preview: true });
    expect(preview).toMatchObject({ status: 'done', entries: [], sources: ['e3'], head: 'e2' });
    await session.append([assistant('later')], { branch: 'side' });

    const job = await session.merge(preview.sources, { summary: `${preview.summary} Edited.` });
    expect(job).toMatchObject({ summarizer: 'caller', covers: ['e3'] });
    expect((await session.merge(['side'])).covers).toEqual(['e4']);
  });
});

describe('nothing is brought twice', () => {
  test('by a repeated merge, which moves nothing and says so', async () => {
    const session = await explored();
    const { version } = await session.merge(['side']);
    for (const fields of [{}, verbatim, { summary: 'again' }]) {
      const again = await session.post('merges', { sources: ['side'], ...fields });
      expect(again).toMatchObject({ status: 'done', nothingNew: true, version });
    }
  });

  test('by a repeated merge of a source with an opaque message, which no summary covers', async () => {
    const session = await explored();
    await session.append([{ progress: 1 }], { branch: 'side', format: 'opaque' });
    const { version, leftOut } = await session.merge(['side']);
    expect(leftOut).toEqual(['e4']);
    expect(await session.merge(['side'])).toMatchObject({ version, nothingNew: true, leftOut: [] });

    const { entries } = await session.append([{ progress: 2 }], {
      branch: 'side',
      format: 'opaque',
    });
    expect(await session.merge(['side'])).toMatchObject({ nothingNew: false, leftOut: entries });
    expect((await session.merge(['side'], verbatim)).covers).toEqual(['e4', ...entries]);
  });

  test('by merging there and back', async () => {
    const session = await explored();
    await session.append([user('meanwhile')]);
    await session.merge(['side'], verbatim);
    await session.merge(['main'], { branch: 'side', ...verbatim });
    expect(await session.contents('side')).toEqual(['task', 'ok', 'found', 'meanwhile']);
    expect((await session.merge(['side'])).nothingNew).toBe(true);
  });

  test('by merges that are asked for at once', async () => {
    const session = await explored();
    const jobs = await Promise.all(range(6).map(() => session.merge(['side'])));
    expect(jobs.map(({ status }) => status)).toEqual(Array(6).fill('done'));
    expect(jobs.flatMap(({ covers }) => covers)).toEqual(['e3']);
    expect(await rolesOf(session)).toHaveLength(4);
  });

  test('but a merge that was undone can be made again', async () => {
    const session = await explored();
    await session.restore((await session.merge(['side'])).before);
    expect(await session.merge(['side'])).toMatchObject({ nothingNew: false, covers: ['e3'] });
  });
});

describe('a verbatim merge', () => {
  test('brings whole exchanges with their origin, and leaves out half of one', async () => {
    const whole = [calls('a', 'b'), result('b'), result('a')];
    const session = await explored(undefined, [...whole, calls('c')]);
    const job = await session.merge(['side'], verbatim);
    expect(job).toMatchObject({ covers: ['e3', 'e4', 'e5'], leftOut: ['e6'] });
    expect((await session.get('context')).messages.slice(2)).toEqual(whole);
    expect((await session.get(`entries/${job.head}`)).origin).toMatchObject({
      entry: 'e5',
      branch: 'side',
    });
  });

  test('takes Anthropic replies that follow each other for one exchange', async () => {
    const session = api.session();
    await session.call('PUT', '', { format: 'anthropic' });
    await session.append([user('task')]);
    await session.fork('side');
    const whole = [toolUse('a'), toolUse('b'), toolResult('b'), toolResult('a')];
    const half = [toolUse('c'), toolUse('d'), toolResult('d')];
    await session.append([...whole, ...half], { branch: 'side' });
    expect((await session.merge(['side'], verbatim)).leftOut).toEqual(['e6', 'e7', 'e8']);
    expect((await session.get('context')).messages.slice(1)).toEqual(whole);
  });

  test('of sources that parted inside an exchange answers each call once', async () => {
    const session = await explored(undefined, [calls('a', 'b')]);
    await session.fork('twin', 'side');
    await session.append([result('a', 'first')], { branch: 'side' });
    await session.append([result('a', 'again'), result('b', 'second')], { branch: 'twin' });
    await session.merge(['side', 'twin'], verbatim);
    expect((await session.contents()).slice(2)).toEqual([null, 'first', 'second']);
  });

  test('of a chosen entry finds it inside a summary', async () => {
    const session = await explored(undefined, [assistant('wanted'), assistant('not')]);
    await session.fork('relay');
    await session.merge(['side'], { branch: 'relay' });
    await session.merge(['relay'], { ...verbatim, entries: ['e3'] });
    expect(await session.contents()).toEqual(['task', 'ok', 'wanted']);
  });

  test('of chosen entries brings the call with a chosen result', async () => {
    const session = await explored(undefined, [user('x'), calls('a'), result('a'), assistant('y')]);
    const job = await session.merge(['side'], { ...verbatim, entries: ['e5'] });
    expect(job.covers).toEqual(['e4', 'e5']);
  });
});

describe('a target with an open call', () => {
  test('makes the merge wait, until the append that answers the last of them', async () => {
    const session = await explored();
    await session.append([calls('merge', 'other')]);
    const job = await session.merge(['side']);
    expect(job).toMatchObject({
      status: 'waiting',
      waitingFor: [{ id: 'merge' }, { id: 'other' }],
    });

    expect((await session.append([result('merge')])).landed).toEqual([]);
    expect((await session.append([result('other')])).landed).toEqual([job.id]);
    expect((await rolesOf(session)).slice(3)).toEqual(['tool', 'tool', 'assistant', 'user']);
    expect((await session.get(`jobs/${job.id}`)).status).toBe('done');
  });

  test('waits for the calls of every Anthropic reply of a turn', async () => {
    const session = await explored();
    await session.append([toolUse('a'), toolUse('b')], { format: 'anthropic' });
    const job = await session.merge(['side']);
    const answer = async (id) =>
      (await session.append([toolResult(id)], { format: 'anthropic' })).landed;
    expect([await answer('b'), await answer('a')]).toEqual([[], [job.id]]);
  });

  test.each([
    ['a rewind', (session) => session.restore('e2'), { error: { code: 'stale_write' } }],
    ['a cancel', (session, id) => session.post(`jobs/${id}/cancel`), { status: 'cancelled' }],
  ])('is not merged into after %s', async (_, interrupt, ending) => {
    const session = await explored();
    await session.append([calls('a')]);
    const { id } = await session.merge(['side']);
    await interrupt(session, id);
    expect((await session.append([user('next')])).landed).toEqual([]);
    expect(await session.get(`jobs/${id}`)).toMatchObject(ending);
  });
});

test('state does not travel, and its differences are reported', async () => {
  const session = await explored();
  await session.call('PATCH', 'state', { branch: 'side', state: { grants: ['rm'] } });
  const job = await session.merge(['side'], verbatim);
  expect(job.stateDifferences).toEqual([{ source: 'side', fields: ['grants'] }]);
  expect((await session.get('context')).state).toEqual({});
});

test('`archive` applies at landing, to the sources that have not moved', async () => {
  const session = await explored();
  await session.fork('busy', 'side');
  await session.append([calls('a')]);
  await session.merge(['side', 'busy'], { archive: true });
  await session.append([user('still here')], { branch: 'busy' });
  await session.append([result('a')]);
  const branches = await session.all('branches');
  expect(branches.filter(({ archived }) => archived).map(({ name }) => name)).toEqual(['side']);
});
