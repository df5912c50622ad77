// What an import says of its log, and what a later import of the same log does to the session.

import { beforeAll, describe, expect, test } from '@jest/globals';
import { Deployment } from '../../support/deployment.js';
import { claude, jsonLines } from '../../support/log-lines.js';
import { text, user } from '../../support/messages.js';
import { until } from '../../support/waiting.js';

const chain = (ids, first = null) =>
  ids.map((id, at) => (at % 2 ? claude.reply : claude.user)(id, ids[at - 1] ?? first));
const LOG = chain(['a', 'b', 'c', 'd']);

let api;
beforeAll(async () => ({ api } = await new Deployment().serve()));

async function imported(lines, key) {
  const session = api.session(key);
  return { session, ...(await session.post('import', jsonLines(lines))) };
}

describe('a rewind in the log', () => {
  const rewound = [...LOG, claude.user('x', 'b')];

  test('starts an epoch, so a fenced writer is told who rewound the branch', async () => {
    const { session, epoch } = await imported(LOG);
    const effect = await session.queue();
    const answer = await session.as('ada').post('import', jsonLines(rewound));
    expect(answer).toMatchObject({ epoch: answer.version, cancelledEffects: [effect] });
    const late = { messages: [user('late')], ifEpoch: epoch };
    expect(await session.refusal('POST', 'messages', late)).toMatchObject({
      code: 'stale_write',
      detail: expect.stringContaining('"ada" imported a log that rewinds it'),
    });
    expect((await session.all('branches/main/moves'))[0].kind).toBe('rewind');
  });

  test('starts none for lines that only go on, or for a writer that appends its own log', async () => {
    const { session, epoch } = await imported(LOG.slice(0, 2));
    expect(await session.post('import', jsonLines(LOG))).toMatchObject({ epoch });
    expect(await session.append(rewound.slice(-1), { ifEpoch: epoch })).toMatchObject({ epoch });
  });
});

test('a file that ends before its branch does changes nothing, and says so', async () => {
  const { session, head } = await imported(LOG);
  expect(await session.post('import', jsonLines(LOG.slice(0, 2)))).toMatchObject({
    head,
    report: { added: 0, warnings: [expect.stringContaining('restore to e2')] },
  });
});

test('lines that were stored in another format do not count as held', async () => {
  const session = api.session();
  await session.post('import?format=opaque', jsonLines(LOG));
  const { branch } = await session.post('import', jsonLines(LOG));
  expect(await session.said({ ref: branch })).toEqual(['a', 'b', 'c', 'd']);
});

describe('after a restore', () => {
  test.each([
    ['nothing', () => undefined],
    ['an append', (session) => session.append([user('instead')])],
    ['another restore', (session) => session.restore('e1')],
  ])('and then %s, the same file changes nothing', async (_, step) => {
    const { session } = await imported(LOG);
    await session.restore('id:b');
    await step(session);
    const before = await session.get('context');
    const { report } = await session.post('import', jsonLines(LOG));
    expect(report).toMatchObject({
      added: 0,
      warnings: [expect.stringContaining('restore to e4')],
    });
    expect(await session.get('context')).toEqual(before);
  });

  test('a file that has grown goes on from what the restore left, on another branch', async () => {
    const { session } = await imported(LOG);
    await session.restore('id:b');
    const grown = chain(['a', 'b', 'c', 'd', 'e', 'f']);
    for (const length of [5, 6]) {
      const answer = await session.post('import', jsonLines(grown.slice(0, length)));
      expect(answer).toMatchObject({ branch: 'import/1', report: { added: 1 } });
    }
    expect(await session.said()).toEqual(['a', 'b']);
    expect(await session.said({ ref: 'import/1' })).toEqual(['a', 'b', 'c', 'd', 'e', 'f']);
  });

  test('a file that goes on from the restored entry extends the branch', async () => {
    const { session } = await imported(LOG);
    await session.restore('id:b');
    const answer = await session.post('import', jsonLines(chain(['a', 'b', 'x'])));
    expect(answer).toMatchObject({ branch: 'main', report: { added: 1 } });
    // The log itself has left its old ending, so an older copy is no reason to go back.
    const { report } = await session.post('import', jsonLines(LOG));
    expect([report.added, report.warnings]).toEqual([0, undefined]);
  });

  test("a merge's copies of the log's lines are not taken for the log", async () => {
    const { session } = await imported(LOG);
    await session.restore('id:b');
    const grown = chain(['a', 'b', 'c', 'd', 'e', 'f']);
    await session.post('import', jsonLines(grown));
    await session.merge(['import/1'], { strategy: 'verbatim' });
    const { branch } = await session.post('import', jsonLines([...grown, claude.user('x', 'b')]));
    expect(await session.said({ ref: branch })).toEqual(['a', 'b', 'x']);
    expect(await session.said()).toEqual(['a', 'b', 'c', 'd', 'e', 'f']);
  });

  test('messages that replaceLast took back do not return either', async () => {
    const messages = ['a', 'b', 'c'].map(user);
    const { session, version } = await imported(messages);
    await session.append([], { replaceLast: 1, ifVersion: version });
    await session.post('import', messages);
    expect(await session.contents()).toEqual(['a', 'b']);
  });
});

describe('the title and the times', () => {
  const [EARLY, LATE] = ['2024-05-01T10:00:00.000Z', '2024-05-02T11:30:00.000Z'];
  const dated = [
    claude.user('meta', null, { isMeta: true, timestamp: EARLY }),
    claude.user('a', 'meta', {
      content: ['<ide_opened_file>a.ts</ide_opened_file>', 'Why is the\nexport slow?'].map(text),
      timestamp: EARLY,
    }),
    claude.reply('b', 'a', 'b', { timestamp: LATE }),
  ];
  const titled = (type, field, title) => ({ type, [field]: title, sessionId: 's1' });

  test("are the log's, while the audit has the import's", async () => {
    const start = new Date().toISOString();
    const { session } = await imported(dated, 'dated:old');
    await imported(LOG, 'dated:newer');
    const info = await session.get('');
    const own = { title: 'Why is the export slow?', startedAt: EARLY, activeAt: LATE };
    expect(info).toMatchObject(own);
    const listed = () => api.all('/v1/sessions', { prefix: 'dated:', order: 'recent' });
    expect(await listed()).toMatchObject([{ key: 'dated:newer' }, own]);
    expect((await session.get('transcript')).items.at(-1).writtenAt).toBe(LATE);
    const times = [info.createdAt, ...(await session.all('log')).map(({ time }) => time)];
    expect(times.filter((time) => time < start)).toEqual([]);

    await session.append([user('And now?')]);
    expect(await listed()).toMatchObject([{ key: 'dated:old', startedAt: EARLY }, {}]);
  });

  test('follow the log, until a person names the session', async () => {
    const lines = [...dated, titled('ai-title', 'aiTitle', 'Guessed')];
    const { session } = await imported(lines);
    const titleAfter = async (line) => {
      await session.post('import', jsonLines((lines.push(line), lines)));
      return (await session.get('')).title;
    };
    expect((await session.get('')).title).toBe('Guessed');
    expect(await titleAfter(titled('custom-title', 'customTitle', 'Named'))).toBe('Named');
    expect(await titleAfter(titled('ai-title', 'aiTitle', 'Guessed again'))).toBe('Named');
    await session.call('PUT', '', { title: 'Mine' });
    expect(await titleAfter(titled('custom-title', 'customTitle', 'Renamed'))).toBe('Mine');
  });

  test('of a file that goes to another branch do not describe the session', async () => {
    const { session } = await imported(LOG);
    await session.post('import', jsonLines(dated));
    const { title, activeAt } = await session.get('');
    expect({ title, isOld: activeAt === LATE }).toEqual({ title: 'a', isOld: false });
  });

  test('are not changed by an older copy of the file', async () => {
    const { session } = await imported([...dated, titled('custom-title', 'customTitle', 'Named')]);
    await session.post('import', jsonLines(dated.slice(0, 2)));
    expect(await session.get('')).toMatchObject({ title: 'Named', activeAt: LATE });
  });

  test('do not make an old log fall due for deletion', async () => {
    const { api: strict } = await new Deployment({ RETAIN_FOR: '30d' }).serve();
    const [old, brief] = [strict.session(), strict.session()];
    await old.post('import', jsonLines(dated));
    await brief.call('PUT', '', { policy: { retainFor: 1 } });
    await until('a sweep has run', async () => (await brief.send('GET', '')).status === 404);
    expect((await old.get('')).activeAt).toBe(LATE);
  });
});
