import { randomBytes } from 'node:crypto';
import { beforeAll, expect, test } from '@jest/globals';
import { Deployment } from '../../support/deployment.js';
import {
  assistant,
  call,
  imageBlock,
  range,
  result,
  text,
  toolResult,
  toolUse,
  user,
} from '../../support/messages.js';

let api;
beforeAll(async () => ({ api } = await new Deployment().serve()));

async function sessionWith(messages, fields) {
  const session = api.session();
  await session.append(
    messages.map((one) => (typeof one === 'string' ? user(one) : one)),
    fields,
  );
  return session;
}

const hits = async (session, q, query) => (await session.get('search', { q, ...query })).items;
const entries = async (...search) => (await hits(...search)).map(({ entry }) => entry);
const marked = ({ snippet, highlights }) =>
  highlights.map(({ start, end }) => snippet.slice(start, end));

test('a hit says where the text is, and shows the match', async () => {
  const session = api.session('team/1');
  await session.call('PUT', '', { dataRules: ['zdr'] });
  await session.call('PUT', '', { dataRules: ['hipaa'] });
  const filler = 'lorem ipsum\n'.repeat(50);
  await session.append([
    user('hello'),
    assistant(`a Quokka. ${filler}the Quokka sleeps ${filler}`),
  ]);
  const { items, next } = await api.get('/v1/search?q=sleeps+quokka');
  expect([items, next]).toEqual([
    [
      {
        session: 'team/1',
        entry: 'e2',
        branch: 'main',
        kind: 'message',
        checkpoint: null,
        role: 'assistant',
        failed: false,
        time: (await session.get('entries/e2')).time,
        snippet: expect.stringMatching(/^….{30,70} the Quokka sleeps lorem .{30,130}…$/),
        highlights: expect.any(Array),
        dataRules: ['zdr', 'hipaa'],
      },
    ],
    null,
  ]);
  expect(marked(items[0])).toEqual(['Quokka', 'sleeps']);
});

test('all words must occur, and a phrase must occur in its order', async () => {
  const session = await sessionWith([
    'connection refused',
    'refused the connection',
    'connection',
    'connections',
  ]);
  expect((await entries(session, 'refused connection')).sort()).toEqual(['e1', 'e2']);
  expect(await entries(session, '"connection refused"')).toEqual(['e1']);
  expect(await entries(session, '“refused the”')).toEqual(['e2']);
  expect(await entries(session, '"refused connection"')).toEqual([]);
  expect(await entries(session, 'connect')).toEqual([]);
  expect(await entries(session, 'connect*')).toHaveLength(4);
  expect(await entries(session, '"connection ref"*')).toEqual(['e1']);
});

test('tool calls, results and reasoning are searched as they read, without their escapes', async () => {
  const session = await sessionWith([
    call('c', 'write_file', { path: 'src/a.ts', body: 'first\nwombat', id: 7 }),
    result('c', '{"note":"caf\\u00e9\\tnumbat","id":12345678901234567891}'),
  ]);
  await session.append(
    [assistant([{ type: 'thinking', thinking: 'a dingo', signature: 'platypus' }])],
    { format: 'anthropic' },
  );
  await session.append([{ any: { json: ['an echidna'] } }], { format: 'opaque' });
  const found = {};
  for (const q of [
    'write_file',
    'src/a.ts',
    'wombat',
    'café numbat',
    '12345678901234567891',
    'dingo',
    'echidna',
    'platypus',
    'content',
    'nwombat',
  ])
    found[q] = (await entries(session, q)).join();
  expect(Object.values(found)).toEqual(['e1', 'e1', 'e1', 'e2', 'e2', 'e3', 'e4', '', '', '']);
});

test('base64 is neither found nor shown', async () => {
  const data = `${randomBytes(300).toString('base64')}/koala/${randomBytes(300).toString('base64')}`;
  const session = await sessionWith([user([imageBlock(data), text(`see ${data} emu`)])], {
    format: 'anthropic',
  });
  expect(await hits(session, 'koala')).toEqual([]);
  expect((await hits(session, 'emu'))[0].snippet).toBe('see … emu');
});

test('a text that is more about the words comes first, and the newer of two equal ones', async () => {
  const filler = range(400).join(' ');
  const session = await sessionWith([
    'yak yak yak fur',
    'a yak has fur',
    `${filler} yak fur`,
    'a yak has fur',
    `yak fur ${filler} ${'z '.repeat(100_000)}`,
  ]);
  expect(await entries(session, 'yak')).toEqual(['e1', 'e4', 'e2', 'e3', 'e5']);
  expect(await entries(session, 'yak fur')).toEqual(['e4', 'e2', 'e1', 'e3', 'e5']);
});

test('words at both ends of a long message find it once', async () => {
  const long = `alpha ${range(60_000).join(' ')} alpha omega`;
  const session = await sessionWith([long, 'alpha', long]);
  expect(await entries(session, 'omega 5 alpha')).toEqual(['e3', 'e1']);
  expect(await entries(session, '"4094 4095 4096"')).toEqual(['e3', 'e1']);
  expect(await entries(session, 'omega absent')).toEqual([]);
  const paged = await session.all('search', { q: 'alpha', limit: 1 });
  expect(paged.map(({ entry }) => entry)).toEqual(['e2', 'e3', 'e1']);
});

test('pages list each hit after an erasure in a long message', async () => {
  const long = `alpha ${range(45_000).join(' ')} alpha`;
  const session = await sessionWith([`${long} hunter2`, long, long]);
  await session.post('erasures', { text: 'hunter2' });
  const paged = await session.all('search', { q: 'alpha', limit: 1 });
  expect(paged.map(({ entry }) => entry)).toEqual(['e1', 'e3', 'e2']);
});

test('pages of any size list each hit once, also while messages arrive', async () => {
  const session = await sessionWith(
    range(45).map((at) => 'ibis '.repeat(1 + (at % 4)) + 'x '.repeat(at * 9)),
  );
  const whole = await session.all('search', { q: 'ibis' });
  expect(whole).toHaveLength(45);
  for (const limit of [1, 7])
    expect(await session.all('search', { q: 'ibis', limit })).toEqual(whole);
  const first = await session.get('search', { q: 'ibis' });
  await session.append([user('ibis ibis ibis ibis')]);
  const rest = await hits(session, 'ibis', { cursor: first.next, limit: 100 });
  expect([...first.items, ...rest]).toEqual(whole);
  expect((await session.refusal('GET', 'search?q=ibis&cursor=x')).code).toBe('invalid_request');
});

test('hits are filtered by role, failure, time and key', async () => {
  const session = api.session('filters:a');
  await session.append([user('gecko'), call('c', 'bash', { command: 'npm test gecko' })]);
  await session.append([
    result('c', 'gecko\nexit code 1'),
    call('d', 'bash', { command: 'cat x.log' }),
  ]);
  await hits(session, 'gecko');
  await session.append([result('d', 'Error: a gecko in an old log')]);
  await session.append([toolUse('t'), toolResult('t', { content: 'gecko', is_error: true })], {
    format: 'anthropic',
  });
  await api.session('filters:b').append([user('gecko')]);
  const sorted = async (query) => (await entries(session, 'gecko', query)).sort().join();
  expect(await sorted({ role: 'tool' })).toBe('e3,e5,e7');
  expect(await sorted({ role: 'user,assistant' })).toBe('e1,e2');
  expect(await sorted({ failed: true })).toBe('e3,e7');
  expect(await sorted({ failed: false })).toBe('e1,e2,e5');
  const times = new Map((await hits(session, 'gecko')).map(({ entry, time }) => [entry, time]));
  expect(await sorted({ since: times.get('e5'), role: 'tool' })).toBe('e5,e7');
  expect(await sorted({ until: times.get('e3'), role: 'tool' })).toBe('e3');
  const day = times.get('e7').slice(0, 10);
  const dayBefore = new Date(Date.parse(times.get('e1')) - 86_400_000).toISOString().slice(0, 10);
  expect(await sorted({ until: day, role: 'tool' })).toBe('e3,e5,e7');
  expect(await sorted({ until: dayBefore })).toBe('');
  const counts = [];
  for (const prefix of ['fil', 'filters:', 'filters:b', 'filters:c', 'Filters'])
    counts.push((await api.all('/v1/search', { q: 'gecko', prefix })).length);
  expect(counts).toEqual([6, 6, 1, 0, 0]);
  for (const bad of ['search', 'search?q=a&role=robot', 'search?q=a&since=soon'])
    expect((await session.refusal('GET', bad)).code).toBe('invalid_request');
  expect((await session.refusal('GET', 'search?q=a&ref=none')).code).toBe('ref_not_found');
  expect((await api.session().refusal('GET', 'search?q=a')).code).toBe('session_not_found');
});

test('whatever is typed is a query', async () => {
  const session = await sessionWith(['NOT (this AND that) OR near: -x ^y "z', 'other']);
  for (const q of [
    'NOT',
    'this AND',
    '(this',
    'OR)',
    'near:',
    '-x',
    '^y',
    '"z',
    'NEAR(x y)',
    "x' --",
    '{x}: y',
    'x\0y',
    '*x',
    'x + y',
  ])
    expect([q, await entries(session, q)]).toEqual([q, ['e1']]);
  for (const q of [
    '',
    ' ',
    '"',
    '""',
    '*',
    '()',
    '\\',
    '\u0301',
    '%',
    'w'.repeat(5000),
    range(1500).join(' '),
  ])
    expect(await hits(session, q)).toEqual([]);
});

test('a message that forks share, or that a merge copied, is one hit', async () => {
  const session = await sessionWith(['shared heron']);
  await session.fork('a');
  await session.fork('b');
  await session.append([assistant('copied heron')], { branch: 'a' });
  await session.merge(['a'], { strategy: 'verbatim' });
  const places = async (query) =>
    (await hits(session, 'heron', query)).map(({ entry, branch }) => `${entry} ${branch}`);
  expect(await places()).toEqual(['e2 a', 'e1 main']);
  expect(await places({ ref: 'main' })).toEqual(['e3 main', 'e1 main']);
  expect(await places({ ref: 'b' })).toEqual(['e1 main']);
  await session.restore('e0');
  expect([await places({ ref: 'main' }), await places()]).toEqual([[], ['e2 a', 'e1 main']]);
});

test('a ref reaches what was compacted, and what summaries of summaries merged', async () => {
  const session = await sessionWith(['start']);
  for (const name of ['a', 'b', 'c', 'apart']) {
    await session.fork(name);
    await session.append([assistant(`lynx of ${name}`), user('go on')], { branch: name });
  }
  await session.compact({ branch: 'c', summary: 'short' });
  await session.merge(['c'], { branch: 'b', summary: 'first puma' });
  await session.merge(['b'], { branch: 'a', strategy: 'verbatim' });
  await session.merge(['apart'], { summary: 'previewed puma', preview: true });
  await session.merge(['a'], { summary: 'second puma' });
  await session.append([user('more'), assistant('done')]);
  await session.compact({ summary: 'third puma' });
  expect(JSON.stringify(await session.contents())).not.toContain('lynx');
  const found = async (q, query) =>
    (await hits(session, q, query))
      .map(({ kind, snippet }) => `${kind}: ${/(\w+ )?puma|lynx of \w+/.exec(snippet)[0]}`)
      .sort();
  expect(await found('lynx', { ref: 'main' })).toEqual(
    ['a', 'b', 'c'].map((name) => `message: lynx of ${name}`),
  );
  const summaries = ['compaction: third puma', 'merge: first puma', 'merge: second puma'];
  expect([await found('puma', { ref: 'main' }), await found('puma')]).toEqual([
    summaries,
    summaries,
  ]);
});

test('a compaction that replaceLast has moved is one hit, at its new entry', async () => {
  const session = await sessionWith(['one', assistant('two'), user('three'), assistant('four')]);
  await session.compact({ summary: 'a vole', keepFrom: 'e3' });
  for (const again of ['again', 'and again']) {
    const { version: ifVersion } = await session.get('branches/main');
    await session.append([assistant(again)], { replaceLast: 1, ifVersion });
  }
  const kept = (await session.all('history')).find(({ kind }) => kind === 'compaction');
  expect(kept.id).not.toBe('e5');
  expect(await entries(session, 'vole', { ref: 'main' })).toEqual([kept.id]);
  expect(await entries(session, 'vole')).toEqual(['e5']);
});

test('digests are found, and the notes that checkpoints have now', async () => {
  const session = await sessionWith(['Please find the ocelot.', assistant('It is in the garden.')]);
  const notes = async (q) =>
    (await hits(session, q)).map(({ checkpoint, kind, entry, role }) => [
      checkpoint,
      kind,
      entry,
      role,
    ]);
  await session.post('checkpoints/mark', { notes: { task: 'tapir', decisions: ['okapi'] } });
  expect(await notes('tapir okapi')).toEqual([['mark', 'notes', 'e2', null]]);
  await session.post('checkpoints/mark', { notes: { task: 'okapi' }, overwrite: true });
  expect([await notes('tapir'), (await notes('okapi')).length]).toEqual([[], 1]);
  await session.call('DELETE', 'checkpoints/mark');
  expect(await notes('okapi')).toEqual([]);
  await session.close();
  expect(await notes('ocelot')).toContainEqual([null, 'digest', 'e2', null]);
});

test('a key that is used again has none of its old hits, and a rebuild finds the same', async () => {
  const session = await sessionWith(['old bison']);
  expect(await entries(session, 'bison')).toEqual(['e1']);
  await session.call('DELETE', '');
  expect(await api.all('/v1/search', { q: 'bison' })).toEqual([]);
  await session.append([user('new bison')]);
  const everything = () =>
    Promise.all(
      ['bison', 'puma', 'gecko', 'okapi', 'alpha', 'heron'].map((q) =>
        api.all('/v1/search', { q }),
      ),
    );
  const before = await everything();
  expect(before[0].map(({ snippet }) => snippet)).toEqual(['new bison']);
  expect((await api.send('POST', '/v1/projections/rebuild')).status).toBe(200);
  expect(await everything()).toEqual(before);
});

test('an erased text is in no hit, before or after a rebuild, and the rest of its message is', async () => {
  const session = await sessionWith(['the key is hunter2secret, marmot', assistant('noted')]);
  await session.post('checkpoints/mark', { notes: { task: 'marmot hunter2secret' } });
  const found = async () => [
    await hits(session, 'hunter2*'),
    (await hits(session, 'marmot')).map(({ snippet }) => snippet).sort(),
  ];
  expect((await found())[0]).toHaveLength(2);
  const { id } = await session.post('erasures', { text: 'hunter2secret' });
  const after = [[], ['marmot [erased]', 'the key is [erased], marmot']];
  expect(await found()).toEqual(after);
  expect((await session.settled(id)).status).toBe('done');
  await api.send('POST', '/v1/projections/rebuild');
  expect(await found()).toEqual(after);
});
