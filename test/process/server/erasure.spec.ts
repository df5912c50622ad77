// Plants texts through random operations on two servers, erases them, and looks for them in every answer and every file.

import { copyFileSync, existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { inflateSync } from 'node:zlib';
import { expect, test } from '@jest/globals';
import { connect } from '#sqlite';
import { Deployment } from '../../support/deployment.js';
import { readsWith } from '../../support/erasure.js';
import { scratchFolder } from '../../support/folders.js';
import { claude, jsonLines } from '../../support/log-lines.js';
import { assistant, call, range, result, user } from '../../support/messages.js';
import { diceFor } from '../../support/random/dice.js';
import { anyBranch, MOVES } from '../../support/random/random-history.js';
import { times } from '../../support/random/soak.js';
import { esdbBytes, isEsdbStandIn, scavengeEsdb } from '../../support/servers/esdb.js';
import { hasRedis, startRedis } from '../../support/servers/redis.js';
import { until } from '../../support/waiting.js';

const SESSIONS = times(2, 6);
const STEPS = 40;

/** Each text has a word that no escaping changes, by which any copy of it is found. */
const TEXTS = [
  { word: 'qzplainkeyv', text: 'sk-qzplainkeyv-0042' },
  { word: 'jxquotedv', text: 'p"w\\jxquotedv/ß🔑' },
  { word: 'wkblockv', text: '-----BEGIN-----\nwkblockv\n-----END-----' },
];

const escaped = (json) =>
  json.replace(/[^ -~]|\//g, (one) => `\\u${one.charCodeAt(0).toString(16).padStart(4, '0')}`);

/** Each takes a session, a branch, a sentence with a planted text, and a name that is new. */
const PLANTINGS = {
  message: (session, branch, said, name) =>
    session
      .keyed(name)
      .append([user(said), assistant('Noted.')], { branch, meta: [{ note: said }, null] }),
  escaped: (session, branch, said) =>
    session.appendTexts([escaped(JSON.stringify(user(said)))], { branch }),
  tool: (session, branch, said, name) =>
    session.append(
      [call(name, 'bash', { command: said }), result(name, JSON.stringify({ said }))],
      { branch },
    ),
  state: (session, branch, said) =>
    session.call('PATCH', 'state', { branch, state: { system: said, data: { [said]: 1 } } }),
  notes: (session, branch, said, name) =>
    session.post(`checkpoints/${name}`, { branch, notes: { task: said } }),
  title: (session, _, said, name) =>
    session.keyed(name).call('PUT', '', { title: said, labels: { note: said, team: 'ops' } }),
  branchTitle: (session, branch, said) =>
    session.call('PATCH', `branches/${branch}`, { title: said }),
  async effect(session, branch, said) {
    const id = await session.queue({ branch, payload: { said }, needsApproval: true });
    await session.post(`effects/${id}/approve`, { reason: said });
    await session.post(`effects/${id}/claim`);
    await session.post(`effects/${id}/complete`, { result: [said] });
  },
  async merge(session, branch, said, _, dice) {
    await session.merge([await anyBranch(session, dice.below(99))], { branch, instructions: said });
  },
  compaction: (session, branch, said) => session.compact({ branch, keepTokens: 20, summary: said }),
  ownCompaction: (session, branch) => session.compact({ branch, keepTokens: 20 }),
  async described(session, branch, _, name) {
    await session.settled(
      (await session.post(`checkpoints/${name}`, { branch, describe: true })).job,
    );
  },
  digest: (session) => session.close(),
};

const logWith = (said) =>
  jsonLines([
    claude.user('u1', null, { content: said, cwd: '/work' }),
    `{"type":"user","message":{"content":${JSON.stringify(said)}`,
    claude.reply('a1', 'u1'),
  ]);

/** Snapshots are compressed, so a search of their file's bytes would find nothing in any case. */
async function snapshotTexts(folder) {
  const [file, copy] = [join(folder, 'snapshots.db'), join(scratchFolder(), 'copy.db')];
  for (const suffix of ['', '-wal'])
    if (existsSync(file + suffix)) copyFileSync(file + suffix, copy + suffix);
  const database = await connect(copy);
  try {
    const rows = database
      .prepare('SELECT text FROM pages UNION ALL SELECT root FROM snapshots')
      .all();
    return Buffer.concat(rows.map(({ text }) => inflateSync(text)));
  } catch {
    return Buffer.alloc(0);
  } finally {
    database.close();
  }
}

async function startFleet() {
  const isFleet = globalThis.ON_FLEET_STORES;
  const redis = isFleet && hasRedis && (await startRedis(['--rdbcompression', 'no']));
  const deployment = new Deployment({ SNAPSHOT_EVENTS: 8, ...(redis && { REDIS_URL: redis.url }) });
  const folders = [deployment.folder, isFleet ? scratchFolder() : deployment.folder];
  const servers = await Promise.all(folders.map((DATA) => deployment.spawnServer({ DATA })));

  /** Names the files and stores that have a word, among those that one of the servers uses. */
  async function placesWith(word, server) {
    const folder = folders[server];
    const places = {
      ...Object.fromEntries(
        readdirSync(folder).map((name) => [name, readFileSync(join(folder, name))]),
      ),
      'the snapshots': await snapshotTexts(folder),
      EventStoreDB: isFleet && isEsdbStandIn && (await scavengeEsdb().then(esdbBytes)),
      Redis:
        redis &&
        redis.cli('SAVE') &&
        readFileSync(`${redis.cli('CONFIG', 'GET', 'dir').split('\n')[1]}/dump.rdb`),
    };
    return Object.keys(places).filter((name) => places[name] && places[name].includes(word));
  }
  return { deployment, servers, placesWith };
}

async function plant(sessions, dice, number) {
  const [first] = sessions;
  const sentence = (at = dice.below(TEXTS.length)) => `Keep ${TEXTS[at].text} safe.`;
  const log = logWith(sentence());
  if (number % 2 === 0) await first.post('import', log);
  await first.append(
    range(TEXTS.length).map((at) => user(sentence(at))),
    { format: 'openai-chat' },
  );
  await first.call('PUT', '', { format: 'openai-chat' });
  await first.post('checkpoints/planted');

  for (const step of range(STEPS)) {
    const session = dice.pick(sessions);
    const branch = await anyBranch(session, dice.below(99));
    if (dice.chance(0.25))
      await dice.pick(Object.values(MOVES))(
        session,
        branch,
        range(3).map(() => dice.below(9999)),
      );
    else await dice.pick(Object.values(PLANTINGS))(session, branch, sentence(), `n${step}`, dice);
    if (dice.chance(0.3)) await dice.pick(sessions).get('context', { ref: branch });
  }
  // This text lies across the end of the message's first chunk.
  await first.fork('large', 'e0');
  await first.append([user(`${'. '.repeat(262_125)}${sentence()}`)], { branch: 'large' });
  return number % 2 === 0 ? log : undefined;
}

/** Appends on both servers until `work` has ended, and returns what was acknowledged. */
async function whileWriting(sessions, work) {
  let isOver = false;
  const written = [];
  const writers = sessions.map(async (session, writer) => {
    for (let count = 0; !isOver; count++) {
      await session.append([user(`${writer}.${count}`)], { branch: 'busy' });
      written.push(`${writer}.${count}`);
    }
  });
  await work().finally(() => (isOver = true));
  await Promise.all(writers);
  return written;
}

test('planted texts are in no answer, no file and no Redis key once they are erased', async () => {
  const dice = diceFor('erasure');
  const { deployment, servers, placesWith } = await startFleet();
  const neighbour = servers[0].api.session('neighbour');

  for (const number of range(SESSIONS)) {
    const sessions = servers.map(({ api }) => api.session(`leaky-${number}`));
    const log = await plant(sessions, dice, number);
    await neighbour.append([user(`Stays ${number}.`)]);
    const hashes = (await sessions[0].all('log')).map(({ hash }) => hash);

    for (const [at, { word, text }] of TEXTS.entries()) {
      for (const { api } of servers)
        expect((await api.get(`/v1/search?q=${word}`)).items).not.toEqual([]);
      expect(await placesWith(word, 0)).not.toEqual([]);

      const eraser = dice.below(2);
      await sessions[0].fork(at === 0 ? 'busy' : `spare${at}`, 'e0');
      await sessions[0].restore('e0', { branch: 'busy' });
      const written = await whileWriting(sessions, async () =>
        expect(await sessions[eraser].erase({ text })).toMatchObject({
          status: 'done',
          erasure: { kept: [] },
        }),
      );
      expect((await sessions[1].contents('busy')).sort()).toEqual(written.sort());

      expect([word, await placesWith(word, eraser)]).toEqual([word, []]);
      for (const { api } of servers)
        expect((await api.get(`/v1/search?q=${word}`)).items).toEqual([]);
      await until(
        'the other server has let go of it',
        async () => (await placesWith(word, 1 - eraser)).length === 0,
      );
    }

    if (log) expect((await sessions[1].post('import', log)).report.added).toBe(0);
    expect(await readsWith(dice.pick(sessions), ...TEXTS.map(({ word }) => word))).toEqual([]);
    expect(await sessions[1].texts('planted')).toEqual(
      expect.arrayContaining([JSON.stringify(user('Keep [erased] safe.'))]),
    );

    expect((await sessions[1].all('log')).map(({ hash }) => hash).slice(0, hashes.length)).toEqual(
      hashes,
    );
    expect((await sessions[1].get('verify')).ok).toBe(true);
    const input = await sessions[0].file({ format: 'anabranch' });
    expect((await deployment.run(['verify', '-'], { input })).code).toBe(0);
  }

  await servers[0].api.send('POST', '/v1/projections/rebuild');
  expect((await servers[0].api.get('/v1/search?q=safe')).items).not.toEqual([]);
  expect(await neighbour.contents()).toEqual(range(SESSIONS).map((number) => `Stays ${number}.`));
  const logged = servers.map(({ output }) => output.stdout + output.stderr).join();
  for (const { word } of TEXTS) {
    expect(logged).not.toContain(word);
    await until(
      'the rebuilt projections have let go of it',
      async () => (await placesWith(word, 0)).length === 0,
    );
  }
});
