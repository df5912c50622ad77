// Answers that are lost or cut short by a proxy: between a client and a server, and before the store.

import { randomUUID } from 'node:crypto';
import { Readable } from 'node:stream';
import { buffer } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { beforeAll, describe, expect, test } from '@jest/globals';
import { Anabranch } from '#client';
import { NO_STREAM, openEsdbEventLog, parseEsdbUrl } from '#event-log';
import { Deployment } from '../support/deployment.js';
import { diceFor } from '../support/random/dice.js';
import { esdbName, esdbUrl } from '../support/servers/esdb.js';
import { assistant, range, user } from '../support/messages.js';
import { startProxy } from '../support/servers/network.js';
import { times } from '../support/random/soak.js';
import { until } from '../support/waiting.js';
import { brief, LARGE } from './processes/writers.js';

const firstEffect = async (session) => (await session.effects()).items[0].id;

/** If it took effect twice, each of these would leave another event, or be refused. */
const WRITES = [
  (session) => session.append([user('a'), assistant('b')]),
  (session) => session.append([user('large'.padEnd(LARGE))]),
  (session) => session.saveCheckpoint('saved'),
  (session) => session.fork('side'),
  (session) => session.append([assistant('aside')], { branch: 'side' }),
  (session) => session.merge(['side'], { summary: 'Found.' }),
  (session) => session.restore('main~2'),
  (session) => session.queueEffect('send'),
  async (session) => session.claimEffect(await firstEffect(session)),
  async (session) => session.completeEffect(await firstEffect(session)),
  (session) => session.compact({ keepTokens: 0, summary: 'So far.' }),
  (session) => session.deleteCheckpoint('saved'),
];

/** The writes must be told, and must leave, just what they do with no fault. */
async function expectEachOnce(writes, server, options, loseNextAnswer) {
  async function outcomeOf(client, beforeEach) {
    const session = client.session(randomUUID());
    const revisions = [];
    for (const write of writes) {
      const [, { revision }] = await Promise.all([beforeEach(), write(session)]);
      revisions.push(revision);
    }
    const stored = server.api.session(session.key);
    return { revisions, types: await stored.eventTypes(), texts: brief(await stored.contents()) };
  }
  const undisturbed = await outcomeOf(new Anabranch({ url: server.url }), () => undefined);
  expect(await outcomeOf(new Anabranch(options), loseNextAnswer)).toEqual(undisturbed);
}

async function take(count, events) {
  const taken = [];
  for await (const event of events) if (taken.push(event) === count) break;
  return taken;
}

describe('before a server', () => {
  let server;
  let proxy;
  let impatient;
  let long;
  beforeAll(async () => {
    server = await new Deployment().serve();
    proxy = await startProxy(server.url);
    // A busy machine makes more tries time out, which changes nothing while there are tries left.
    impatient = { url: proxy.url, timeoutMs: 500, retries: 30 };
    long = server.api.session();
    await long.append(range(50).map((at) => user(`${at}`.padEnd(1000))));
  });

  describe.each(['hang up', 'stall'])('when the proxy will %s', (how) => {
    test('the client sends each write again, and it takes effect once', () =>
      expectEachOnce(WRITES, server, impatient, () => proxy.loseAnswerTo('idempotency-key', how)));

    test('half of an answer is never taken for the whole', async () => {
      const session = new Anabranch(impatient).session(long.key);
      const halfOf = async (route, read) =>
        (await Promise.all([proxy.loseAnswerTo(route, how, 25_000), read()]))[1];
      expect(await halfOf('/context', () => session.context())).toEqual(await long.get('context'));
      expect(await halfOf('/export', () => session.export())).toBe(String(await long.file()));

      const download = async () => {
        const lost = proxy.loseAnswerTo('/export', how, 25_000);
        const { bytes } = await session.exportFile();
        await lost;
        return buffer(bytes).then(
          () => false,
          ({ code }) => code,
        );
      };
      // Before the server closes the connection as idle, which takes 72 seconds.
      const deadline = sleep(45_000, 'it hangs', { ref: false });
      // A try that timed out may have used up the fault.
      expect(await Promise.race([until('it breaks off', download), deadline])).toBe('unavailable');
    });
  });

  test('a file comes through a fetch whose bodies are streams of Node', async () => {
    async function withNodeStream(...request) {
      const { status, headers, body } = await fetch(...request);
      return { status, headers, body: Readable.fromWeb(body) };
    }
    const session = new Anabranch({ url: server.url, fetch: withNodeStream }).session(long.key);
    expect((await buffer((await session.exportFile()).bytes)).equals(await long.file())).toBe(true);
  });

  test('a slow reader of a file is not taken for a silent server', async () => {
    const session = new Anabranch({ url: server.url, timeoutMs: 2000 }).session(long.key);
    const pieces = [];
    for await (const piece of (await session.exportFile()).bytes) {
      if (pieces.push(piece) === 1) await sleep(2100);
    }
    expect(Buffer.concat(pieces).equals(await long.file())).toBe(true);
  });

  test('live events that break off at any byte go on with no gap and no repeat', async () => {
    const { below } = diceFor('live events');
    // The client bears 20 seconds of silence.
    const faults = [...range(times(8, 100)).map(() => 'hang up'), ...times([], ['stall'])];
    const session = server.api.session();
    await session.append([user('a')]);
    for (const at of range(2 * faults.length))
      await session.post('branches', { name: `b${at}`, title: '🌊'.repeat(100) });
    const log = await session.all('log');

    const breakOff = async () => {
      for (const how of faults) await proxy.loseAnswerTo('/events', how, below(1600));
    };
    const events = new Anabranch({ url: proxy.url }).session(session.key).events();
    expect((await Promise.all([breakOff(), take(log.length, events)]))[1]).toEqual(log);
  });
});

describe(`before ${esdbName}`, () => {
  /** Each event of an append names its content type, and no other request does in plain text. */
  const ANY_APPEND = 'content-type';
  let proxy;
  let deployment;
  let server;
  beforeAll(async () => {
    proxy = await startProxy(await esdbUrl());
    deployment = new Deployment({ ESDB_URL: proxy.url });
    server = await deployment.serve();
  });

  function fetchWithoutKey(url, init) {
    const headers = new Headers(init.headers);
    headers.delete('idempotency-key');
    return fetch(url, { ...init, headers });
  }

  test.each([
    ['hang up', WRITES],
    ['stall', times(WRITES.slice(0, 1), WRITES)],
  ])('when the proxy will %s, the server settles each write by itself', (how, writes) => {
    const options = { url: server.url, retries: 0, fetch: fetchWithoutKey };
    return expectEachOnce(writes, server, options, () => proxy.loseAnswerTo(ANY_APPEND, how));
  });

  test("a follower misses none of another instance's writes while its own is cut off", async () => {
    const direct = await deployment.serve({ ESDB_URL: await esdbUrl() });
    const session = direct.api.session();
    await session.append([user('first')]);
    const events = new Anabranch({ url: server.url }).session(session.key).events();
    const seen = [(await events.next()).value];
    for (const round of range(times(5, 100))) {
      proxy.set('cut');
      for (const at of range(2)) await session.append([user(`${round}.${at}`)]);
      proxy.set('pass');
      const { revision } = await session.append([user(`${round}`)]);
      while (seen.at(-1).revision < revision) seen.push((await events.next()).value);
    }
    await events.return();
    expect(seen).toEqual(await session.all('log'));
  });
});

describe(`the event log on ${esdbName}`, () => {
  const record = (text) => ({
    id: randomUUID(),
    type: 'Noted',
    header: text,
    payload: Buffer.from(text),
  });

  async function withLog(work) {
    const [proxy, namespace] = [await startProxy(await esdbUrl()), randomUUID()];
    const log = await openEsdbEventLog(parseEsdbUrl(proxy.url), namespace);
    await work(log, proxy).finally(() => log.close());
  }

  test('reads again what broke off half-way', () =>
    withLog(async (log, proxy) => {
      const { below } = diceFor('reads');
      const texts = range(200).map((at) => `${at}`.padEnd(250));
      await log.append('s-long', NO_STREAM, texts.map(record));
      const readers = [
        async () => (await log.read('s-long', 0, 200)).map(({ header }) => header),
        async () => (await log.fetch('s-long', range(200))).map(({ payload }) => `${payload}`),
      ];
      for (const how of [...range(times(5, 100)).map(() => 'hang up'), 'stall']) {
        for (const read of how === 'stall' ? readers.slice(0, 1) : readers) {
          const lost = proxy.loseAnswerTo('s-long', how, below(100_000));
          expect(await read()).toEqual(texts);
          await lost;
        }
      }
    }));

  test('watches again after a cut, and says that it may have missed something', () =>
    withLog(async (log, proxy) => {
      const [told, stop] = [[], new AbortController()];
      const watching = log.watch('s-', (stream) => told.push(stream), stop.signal);
      for (const round of range(3)) {
        await until('it has started', () => told.length > 2 * round);
        await log.append(`s-${round}`, NO_STREAM, [record('a')]);
        await until('it has told', () => told.length > 2 * round + 1);
        if (round < 2) for (const mode of ['cut', 'pass']) proxy.set(mode);
      }
      stop.abort();
      await watching;
      expect(told).toEqual([undefined, 's-0', undefined, 's-1', undefined, 's-2']);
    }));
});
