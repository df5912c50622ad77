// Each limit in the docs, against servers whose heap is too small for what careless parsing would build.

import { once } from 'node:events';
import { existsSync, readFileSync } from 'node:fs';
import { request } from 'node:http';
import { json } from 'node:stream/consumers';
import { beforeAll, describe, expect, test } from '@jest/globals';
import { bundleOf, partsOf } from '../support/bundles.js';
import { Deployment } from '../support/deployment.js';
import { jsonLines } from '../support/log-lines.js';
import { assistant, calls, range, user } from '../support/messages.js';
import { IS_SOAK } from '../support/random/soak.js';

const MiB = 2 ** 20;
const GiB = 2 ** 30;

const withHeapOf = (megabytes) =>
  new Deployment().spawnServer({}, { NODE_OPTIONS: `--max-old-space-size=${megabytes}` });

/** `refusing` is sent what is past a limit. `accepting` has the heap that Node takes in 1 GB. */
let refusing, accepting;
beforeAll(async () => {
  [refusing, accepting] = await Promise.all([withHeapOf(256), withHeapOf(512)]);
  await refusing.api.session('neighbour').append([user('still here')]);
});

function expectPeakUnder(bytes, { child }) {
  const status = `/proc/${child.pid}/status`;
  if (!existsSync(status)) return;
  const [, kilobytes] = /VmHWM:\s*(\d+)/.exec(readFileSync(status, 'utf8'));
  expect(kilobytes * 1024).toBeLessThan(bytes);
}

const eventsStored = async () => (await refusing.api.all('/v1/audit')).length;

async function expectRefusal(send, status, words) {
  const before = await eventsStored();
  expect(await send(refusing.api.session())).toMatchObject({
    status,
    detail: expect.stringContaining(words),
  });
  expect(await eventsStored()).toBe(before);
  expect(await refusing.api.session('neighbour').contents()).toEqual(['still here']);
  expectPeakUnder(GiB, refusing);
}

const post = (path, body) => (session) => session.send('POST', path, body);
const problemOf = (send) => async (session) => (await send(session)).json;

const letters = (count) => 'x'.repeat(count);
const nested = (depth) => '['.repeat(depth) + ']'.repeat(depth);
const listOf = (text, count) => `[${`${text},`.repeat(count - 1)}${text}]`;
const holding = (text) => `{"role":"user","content":"","x":${text}}`;
const appending = (...texts) => `{"messages":[${texts}]}`;
/** `shape` is given the string that makes its JSON this long. */
const ofBytes = (bytes, shape) =>
  JSON.stringify(shape(letters(bytes - JSON.stringify(shape('')).length)));
const padded = (text, bytes) => text + ' '.repeat(bytes - text.length);
const A = JSON.stringify(user('a'));

function millionsOfFields(thousands = 6000) {
  const thousand = range(1000)
    .map((at) => `"@${at.toString(36).padStart(2, '0')}":0`)
    .join();
  return `{${range(thousands).map((at) => thousand.replaceAll('@', at.toString(36)))}}`;
}

/** It follows the size of the heap, so the server is asked. An object or an array counts as 64 bytes. */
async function mostContainers() {
  const body = appending(holding(listOf('[]', 5_000_000)));
  const { detail } = await refusing.api.session().refusal('POST', 'messages', body);
  return Number(/over (\d+) MiB/.exec(detail)[1]) * (MiB / 64);
}

async function withJobsWaiting(session, count) {
  await session.fork('side', (await session.append([user('a')])).head);
  await session.append([user('b')], { branch: 'side' });
  await session.append([calls('open')]);
  for (let made = 0; made < count; made++)
    await session.post('merges', { sources: ['side'], strategy: 'verbatim' });
}

describe('a limit holds exactly, and its refusal names it', () => {
  const inField = (method, path, field, shape) => (over) => (session) =>
    session.send(method, path, `{"${field}":${ofBytes(32 * MiB + over, shape)}}`);
  const put = (body) => (session) => session.send('PUT', '', body);
  const get = (path) => (session) => session.send('GET', path);
  const appendA = post('messages', appending(A));

  /** Each is given 0 or 1: how far past the limit to go. */
  const LIMITS = {
    'a request': [413, '64 MiB', (over) => post('messages', padded(appending(A), 64 * MiB + over))],
    'a message': [
      413,
      'messages[0] is over 32 MiB',
      (over) => post('messages', appending(ofBytes(32 * MiB + over, user))),
    ],
    'the meta of a message': [
      413,
      'meta[0] is over 32 MiB',
      (over) =>
        post(
          'messages',
          `{"messages":[${A}],"meta":[${ofBytes(32 * MiB + over, (x) => ({ x }))}]}`,
        ),
    ],
    notes: [413, '32 MiB', inField('POST', 'checkpoints/c', 'notes', (task) => ({ task }))],
    'a change of state': [413, '32 MiB', inField('PATCH', 'state', 'state', (data) => ({ data }))],
    "an effect's payload": [
      413,
      'payload is over 32 MiB',
      (over) => post('effects', `{"kind":"send","payload":${ofBytes(32 * MiB + over, String)}}`),
    ],
    "an effect's result": [
      413,
      '32 MiB',
      inField('POST', 'effects/fx2/complete', 'result', String),
    ],
    'messages in an append': [
      413,
      '10000 items',
      (over) => post('messages', `{"messages":${listOf(A, 10_000 + over)}}`),
    ],
    nesting: [
      413,
      '256 levels',
      (over) => post('messages', appending(holding(nested(255 + over)))),
    ],
    'an imported document': [
      413,
      '64 MiB',
      (over) => post('import', padded(`[${A}]`, 64 * MiB + over)),
    ],
    'messages in an imported document': [
      413,
      '100000 messages',
      (over) => post('import', listOf(A, 100_000 + over)),
    ],
    'an imported line': [
      413,
      'Line 2 is over 32 MiB',
      (over) => post('import', `${A}\n${ofBytes(32 * MiB + over, user)}\n`),
    ],
    'imported lines': [
      413,
      '1000000 lines',
      (over) => post('import', A + '\n'.repeat(1_000_000 + over)),
    ],
    'a session key': [
      400,
      '1024 characters',
      (over) => (session) => appendA(session.api.session('🌊'.repeat(1024 + over))),
    ],
    'a message id': [
      400,
      '1024 characters',
      (over) => post('messages', { messages: [user('a')], meta: [{ id: letters(1024 + over) }] }),
    ],
    'a branch name': [
      400,
      '255 characters',
      (over) => post('branches', { name: letters(255 + over) }),
    ],
    'a checkpoint name': [
      400,
      '255 characters',
      (over) => post(`checkpoints/${letters(255 + over)}`),
    ],
    'an actor': [
      400,
      '255 characters',
      (over) => (session) => appendA(session.as(letters(255 + over))),
    ],
    'an idempotency key': [
      400,
      '255 characters',
      (over) => (session) => appendA(session.keyed(letters(255 + over))),
    ],
    'a title': [400, '1024 characters', (over) => put({ title: letters(1024 + over) })],
    labels: [400, 'at most 64', (over) => put({ labels: range(64 + over).map(String) })],
    'sources of a merge': [
      400,
      '1 to 64 items',
      (over) => post('merges', { sources: range(64 + over).map(() => 'e1') }),
    ],
    'the tokens of a usage': [
      400,
      '1000000000 input or output tokens',
      (over) =>
        post('messages', {
          messages: [assistant('a')],
          usage: { input_tokens: 1e9, cache_read_input_tokens: over },
        }),
    ],
    'items on a page': [400, '1 to 1000', (over) => get(`log?limit=${1000 + over}`)],
    'the wait for a job': [400, '0 to 600', (over) => get(`jobs/j4?wait=${600 + over}`)],
  };

  /** With the claimed effect `fx2`, and the job `j4`, which has ended. */
  async function prepared({ api }) {
    const session = api.session();
    await session.append([user('a')]);
    await session.post(`effects/${await session.queue()}/claim`);
    await session.merge(['e1']);
    return session;
  }

  test.each(Object.entries(LIMITS))('%s', async (_, [status, words, going]) => {
    const [past, within] = await Promise.all([refusing, accepting].map(prepared));
    await expectRefusal(() => problemOf(going(1))(past), status, words);
    expect((await going(0)(within)).status).toBe(200);
    expect((await within.get('verify')).ok).toBe(true);
  });

  test('unfinished jobs of a branch', async () => {
    const session = refusing.api.session();
    await withJobsWaiting(session, 256);
    const another = () => session.refusal('POST', 'merges', { sources: ['side'] });
    await expectRefusal(another, 413, '256 unfinished jobs');
  });

  test.each([
    ['a request', 'messages', appending],
    ['a document', 'import', (message) => `[${message}]`],
    ['a line', 'import', (message) => jsonLines([A, message, A])],
  ])('the objects and arrays of %s that the heap has room for', async (_, path, file) => {
    const most = await mostContainers();
    const having = (count) => post(path, file(holding(listOf('{}', count))));
    await expectRefusal(problemOf(having(most)), 413, 'half the heap');
    // The message around the list takes the room of a few objects.
    expect((await having(most - 20)(refusing.api.session())).status).toBe(200);
  });

  // At the limit, ten million records are written ahead of the bundle.
  test('the revision that a bundle starts at, from above', async () => {
    const first = 10_000_001;
    const [time, actor] = ['2026-03-01T09:30:00.000Z', { id: 'ada', verified: false }];
    const event = (revision, type, data) => ({
      envelope: { v: 1, revision, type, time, actor, data, end: true },
      bodies: [],
    });
    const file = bundleOf({ anabranch: 1, session: 's', first, revision: first + 1 }, [
      { ...event(first, 'SessionDeleted', { key: 's', earlier: [] }), previous: 'earlier' },
      event(first + 1, 'SessionCreated', { key: 's', format: 'opaque' }),
    ]);
    await expectRefusal(problemOf(post('import', file)), 413, 'revision 10000000');
  });

  test('a bundle brings the deepest message that an import takes, and none far deeper', async () => {
    const session = accepting.api.session();
    await session.post('import', `[${holding(nested(257))}]`);
    const file = await session.file({ format: 'anabranch' });
    const copy = accepting.api.session();
    await copy.post('import', file);
    expect(await copy.texts()).toEqual([holding(nested(257))]);

    const { header, events } = partsOf(file);
    events[1].bodies[0] = holding(nested(100_000));
    await expectRefusal(problemOf(post('import', bundleOf(header, events))), 400, 'too deeply');
  });
});

describe('a body that is too long is answered before it has been sent', () => {
  /** Writes until there is an answer, and never ends the body. */
  async function endless({ key }, path, headers, most) {
    const sending = request(`${refusing.url}/v1/sessions/${key}/${path}`, {
      method: 'POST',
      headers: { 'content-type': 'application/json', ...headers },
    });
    let isAnswered = false;
    const answer = once(sending, 'response').finally(() => (isAnswered = true));
    // The server may hang up once it has answered.
    sending.on('error', () => undefined).flushHeaders();
    const chunk = Buffer.alloc(MiB, ' ');
    for (let sent = 0; sent < most && !isAnswered; sent += chunk.length) {
      const piece = chunk.subarray(0, most - sent);
      await Promise.race([answer, new Promise((resolve) => sending.write(piece, resolve))]);
    }
    const problem = await json((await answer)[0]);
    sending.destroy();
    return problem;
  }

  test.each([
    ['messages', 64 * MiB, '64 MiB'],
    ['import', 2 * GiB, '2 GiB'],
    ['import?format=anabranch', 2 * GiB, '2 GiB'],
  ])('%s, by its stated length alone', (path, limit, words) =>
    expectRefusal((to) => endless(to, path, { 'content-length': limit + 1 }, 0), 413, words),
  );

  // The second fills 2 GiB of the temporary folder.
  test.each([['messages', 64 * MiB, '64 MiB'], ...(IS_SOAK ? [['import', 2 * GiB, '2 GiB']] : [])])(
    '%s, in chunks with no length, at the first byte too many',
    (path, limit, words) => expectRefusal((to) => endless(to, path, {}, limit + 1), 413, words),
  );
});

describe('a shape within the bytes allowed is refused before it is built', () => {
  const ROOM = 64 * MiB - 1000;
  const filling = (text, bytes = ROOM) => listOf(text, Math.floor(bytes / (text.length + 1)));
  const inTwoMessages = (text) => appending(holding(text), holding(text));
  const brackets = () => '['.repeat(ROOM);
  const CONTAINERS = 'objects and arrays';
  const HEADER = `{"anabranch":1,"session":"s","first":0,"revision":0,"hash":""}\n`;

  test.each([
    ['brackets in a field', 413, '256 levels', () => appending(nested(ROOM / 2))],
    ['brackets that never close', 413, '256 levels', () => `{"messages":${brackets()}`],
    [
      'brackets in a field that is given again',
      413,
      '256 levels',
      () => `{"messages":${nested(ROOM / 2)},"messages":[${A}]}`,
    ],
    ['zeros as messages', 413, '10000 items', () => `{"messages":${filling('0')}}`],
    ['zeros in a message', 413, '32 MiB', () => appending(holding(filling('0')))],
    ['objects in messages', 413, CONTAINERS, () => inTwoMessages(filling('{}', ROOM / 2))],
    ['millions of fields', 400, "this route's fields", millionsOfFields],
    [
      'millions of keys in a message',
      413,
      CONTAINERS,
      () => appending(holding(millionsOfFields(3000))),
    ],
    [
      'numbers as keys',
      413,
      CONTAINERS,
      () => appending(holding(listOf('{"1000000":0}', 2_000_000))),
    ],
    ['zeros in messages', 413, CONTAINERS, () => inTwoMessages(filling('0', ROOM / 2))],
  ])('a request of %s', (_, status, words, body) =>
    expectRefusal(problemOf(post('messages', body())), status, words),
  );

  test.each([
    ['brackets', 413, '256 levels', brackets],
    ['zeros', 413, '100000 messages', () => filling('0')],
    ['zeros as messages', 413, '100000 messages', () => `{"messages":${filling('0')}}`],
    ['objects in a message', 413, CONTAINERS, () => `[${holding(filling('{}'))}]`],
    ['objects on one line', 413, CONTAINERS, () => holding(filling('{}', ROOM / 2))],
    ['millions of fields', 400, 'not a transcript', millionsOfFields],
    ['line feeds', 413, '1000000 lines', () => A + '\n'.repeat(ROOM)],
    ['brackets in a bundle', 400, 'cannot be read', () => HEADER + brackets()],
  ])('a file of %s', (_, status, words, file) =>
    expectRefusal(problemOf(post('import', file())), status, words),
  );
});
