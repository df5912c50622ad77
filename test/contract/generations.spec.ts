// Overwriting on EventStoreDB takes many calls. These tests put a crash, or another process's work, between any two.

import { randomUUID } from 'node:crypto';
import { afterEach, describe, expect, test } from '@jest/globals';
import { NO_STREAM, openEsdbEventLog, parseEsdbUrl } from '#event-log';
import { readEnvelope } from '../../libs/session-store/src/records/envelope.js';
import { contentsOf, drain, record } from '../support/event-logs.js';
import { range } from '../support/messages.js';
import { diceFor } from '../support/random/dice.js';
import {
  esdbBytes,
  esdbName,
  esdbUrl,
  isEsdbStandIn,
  scavengeEsdb,
} from '../support/servers/esdb.js';

const opened = [];
afterEach(() => Promise.all(opened.splice(0).map((log) => log.close())));

async function open(namespace) {
  opened.push(await openEsdbEventLog(parseEsdbUrl(await esdbUrl()), namespace));
  return opened.at(-1);
}

/** Runs `before` ahead of each call that a log makes to the server, with the call's number and kind. */
function intercept(log, before) {
  const { connection } = log.streams;
  const use = connection.use.bind(connection);
  let calls = 0;
  connection.use = async (kind, work) => {
    await before(calls++, kind);
    return use(kind, work);
  };
  return log;
}

const scavenge = (options) => (isEsdbStandIn ? scavengeEsdb(options) : undefined);

async function expectGone(text) {
  if (!isEsdbStandIn) return;
  await scavengeEsdb();
  expect((await esdbBytes()).includes(text)).toBe(false);
}

/** Makes a stream that starts at revision 1, and has a secret in a header and in a payload. */
async function planted() {
  const [namespace, secret, other] = [randomUUID(), randomUUID(), randomUUID()];
  const log = await open(namespace);
  const written = [record('gone'), record(secret), record('b', secret), record('c', other)];
  await log.append('s-1', NO_STREAM, written);
  await log.truncate('s-1', 1);
  if (isEsdbStandIn) expect((await esdbBytes()).includes(secret)).toBe(true);
  const edits = [
    { revision: 1, header: 'a' },
    { revision: 2, zeroed: [{ offset: 0, bytes: 36 }] },
  ];
  const edited = ['1 a', `2 b ${'.'.repeat(36)}`, `3 c ${other}`];
  return { namespace, log, written, secret, other, edits, edited };
}

/** Overwrites a new stream once for each of the overwrite's calls that `isStep` accepts, and runs `interrupt` before that call. */
async function atEachStep(isStep, interrupt, check) {
  for (let step = 0; ; step++) {
    const world = await planted();
    let steps = 0;
    const mover = intercept(await open(world.namespace), async (_, kind) => {
      if (isStep(kind) && steps++ === step) await interrupt(world);
    });
    const error = await mover.overwrite('s-1', world.edits).catch((error) => error);
    if (steps <= step) return step;
    await check(world, error);
    await Promise.all(opened.splice(0).map((log) => log.close()));
  }
}

const isWrite = (kind) => kind === 'write';
const crash = () => Promise.reject(new Error('crashed'));

describe(`generations on ${esdbName}`, () => {
  test('after a crash before any write, the stream works, and a repeat finishes the job', async () => {
    const steps = await atEachStep(isWrite, crash, async (world, error) => {
      const { namespace, log, written, secret, edits, edited } = world;
      expect(error.message).toBe('crashed');
      await scavenge();
      expect(await log.append('s-1', 3, [record('d')])).toBe('appended');
      expect(await log.append('s-1', 1, written.slice(2))).toBe('appended');
      const next = await open(namespace);
      const revisions = (await drain(next)).seen.map((line) => line[4]);
      expect(revisions.filter((revision) => revision !== '0')).toEqual(['1', '2', '3', '4']);
      await next.overwrite('s-1', edits);
      expect(await contentsOf(log, 's-1')).toEqual([...edited, '4 d']);
      await expectGone(secret);
    });
    expect(steps).toBe(6);
  });

  test('a truncation removes whatever a crash has left', () =>
    atEachStep(isWrite, crash, async ({ log, secret, other }) => {
      await log.append('s-1', 3, [record('deleted')]);
      await log.truncate('s-1', 4);
      expect(await contentsOf(log, 's-1')).toEqual(['4 deleted']);
      await expectGone(secret);
      await expectGone(other);
    }));

  test.each([
    ['an append', (log) => log.append('s-1', 3, [record('d')]), (edited) => [...edited, '4 d']],
    [
      'another overwrite',
      (log) => log.overwrite('s-1', [{ revision: 3, zeroed: [{ offset: 0, bytes: 36 }] }]),
      ([a, b]) => [a, b, `3 c ${'.'.repeat(36)}`],
    ],
    [
      'a deletion',
      (log) => log.append('s-1', 3, [record('d')]).then(() => log.truncate('s-1', 4)),
      () => ['4 d'],
    ],
  ])('%s before any call of an overwrite keeps its effect', (_, interrupt, expected) =>
    atEachStep(
      () => true,
      ({ log }) => interrupt(log),
      async ({ log, secret, other, edited }, error) => {
        expect(error).toBeUndefined();
        expect(await contentsOf(log, 's-1')).toEqual(expected(edited));
        await expectGone(secret);
        if (!expected(edited).join().includes(other)) await expectGone(other);
      },
    ),
  );

  test('the feed gives each record once and in its place, whenever streams are moved and scavenged', async () => {
    const dice = diceFor('feed of generations');
    const namespace = randomUUID();
    const [log, reader] = [await open(namespace), await open(namespace)];
    const all = [];
    let stepsLeft = 90;
    async function step() {
      if (stepsLeft-- <= 0) return;
      const stream = `s-${dice.below(3)}`;
      const count = all.filter((name) => name.startsWith(stream)).length;
      const action = dice.weighted({ append: 5, overwrite: 2, scavenge: 2 });
      if (action === 'scavenge') await scavenge({ every: 1 + dice.below(3) });
      else if (action === 'overwrite')
        await log.overwrite(stream, [{ revision: dice.below(count), header: `h${stepsLeft}` }]);
      else {
        const added = range(1 + dice.below(6)).map((at) => `${stream}@${count + at}`);
        await log.append(
          stream,
          count - 1,
          added.map(() => record('h')),
        );
        all.push(...added);
      }
    }
    const places = ({ seen }) => seen.map((line) => line.split(' ')[0]);

    const followed = [];
    for (let cursor; stepsLeft > 0;) {
      for (let steps = 0; steps < 15; steps++) await step();
      const between = () => (dice.chance(0.2) ? step() : undefined);
      const read = await drain(reader, { cursor, limit: 7, between });
      followed.push(...places(read));
      cursor = read.cursor;
    }
    expect(followed).toEqual(all);
    await scavenge();
    expect(places(await drain(reader, { limit: 20 }))).toEqual(all);

    // Two processes take turns, so neither knows where the other has got to in each stream.
    const rebuilt = [];
    for (let [turn, page] = [0, { cursor: undefined, atEnd: false }]; !page.atEnd; turn++) {
      page = await (turn % 2 ? log : reader).feed('s-', page.cursor, 50);
      rebuilt.push(...page.records.map(({ stream, revision }) => `${stream}@${revision}`));
    }
    expect(rebuilt).toEqual(all);
  });

  test('readers of different prefixes that reach the same cursor get each record once', async () => {
    const log = await open(randomUUID());
    for (const revision of range(6))
      for (const stream of ['s-1', 't-1']) await log.append(stream, revision - 1, [record('h')]);
    for (const stream of ['s-1', 't-1'])
      await log.overwrite(stream, [{ revision: 0, header: 'H' }]);
    // The reader of "t-" joins once the other has bookmarks, and their pages end at the same cursors.
    const seen = [];
    for (let page = { cursor: undefined, atEnd: false }; !page.atEnd;) {
      const { cursor } = page;
      page = await log.feed('', cursor, 2);
      seen.push(...page.records.map(({ stream, revision }) => `${stream}@${revision}`));
      if (seen.length > 4) await log.feed('t-', cursor, 2);
    }
    expect(seen).toEqual(range(6).flatMap((revision) => [`s-1@${revision}`, `t-1@${revision}`]));
  });

  test('appending, reading and following take one call each, before and after a move', async () => {
    const namespace = randomUUID();
    let calls = 0;
    const log = intercept(await open(namespace), () => calls++);
    async function callsOfWork(last) {
      const { cursor } = await drain(log);
      await log.read('s-1', 0, 10);
      calls = 0;
      await log.append('s-1', last, [record('a'), record('b')]);
      await log.read('s-1', last + 3, 10);
      await log.fetch('s-1', [0, 1]);
      await log.lastRevision('s-1');
      await log.feed('s-', cursor, 100);
      return calls;
    }
    expect(await callsOfWork(NO_STREAM)).toBe(5);
    await log.overwrite('s-1', [{ revision: 0, header: 'A' }]);
    expect(await callsOfWork(1)).toBe(5);
  });

  test('a reader that knows nothing of generations is refused, and what it appends is ignored and removed', async () => {
    const { namespace, log, edits, edited } = await planted();
    await log.overwrite('s-1', edits);
    const [seal, ...rest] = await log.streams.read('s-1', 0, 10);
    expect(rest).toEqual([]);
    expect(() => readEnvelope(seal.header.split('\n')[1])).toThrow('newer Anabranch');

    const stray = randomUUID();
    await log.streams.append('s-1', seal.revision, [record(stray)]);
    expect(await (await open(namespace)).lastRevision('s-1')).toBe(3);
    expect(await (await open(namespace)).read('s-1', 5, 10)).toEqual([]);
    expect((await drain(log)).seen.join()).not.toContain(stray);
    await log.truncate('s-1', 0);
    expect(await contentsOf(await open(namespace), 's-1')).toEqual(edited);
    await expectGone(stray);
  });
});
