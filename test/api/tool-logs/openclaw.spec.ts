// OpenClaw's transcripts: their entries, its SQLite store, and its trajectories.

import { randomUUID } from 'node:crypto';
import { copyFileSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { beforeAll, describe, expect, test } from '@jest/globals';
import { Deployment } from '../../support/deployment.js';
import { fingerprintsOfFiles } from '../../support/logs/file-contents.js';
import { scratchFolder } from '../../support/folders.js';
import { jsonLines, pi } from '../../support/log-lines.js';
import { assistant, user as plainUser } from '../../support/messages.js';
import { newStore } from '../../support/logs/openclaw-store.js';
import { check, imported } from './setup.js';

const { line, call, result } = pi;
const header = (id = 'w1', fields = {}) => pi.header({ version: 4, id, ...fields });
const user = (id, parent, content = id, fields = {}) =>
  line('message', id, parent, { message: { role: 'user', content, __openclaw: {}, ...fields } });
const reply = (id, parent, text = id, fields = {}) =>
  pi.reply(id, parent, { content: [{ type: 'text', text }], __openclaw: {}, ...fields });
const leaf = (id, targetId, fields) => line('leaf', id, null, { targetId, ...fields });
const reset = (id, parent, fields) => line('reset', id, parent, { reason: 'new', ...fields });
const POLL = '[OpenClaw heartbeat poll]';
const poll = (id, parent) => user(id, parent, POLL);
const responds = (id, parent, notify) =>
  call(id, parent, {
    content: [{ type: 'toolCall', id, name: 'heartbeat_respond', arguments: { notify } }],
  });
const turn = [user('a', null), reply('b', 'a')];

let api, cli;
beforeAll(async () => {
  ({ api } = (await imported([header(), ...turn])).session);
  cli = new Deployment({ URL: api.url });
});

describe('entries', () => {
  test.each([
    ['a reset', [reset('r', 'b'), user('c', 'r')], ['c'], ['4 compaction']],
    [
      'a reset that keeps the last turns',
      [user('c', 'b'), reply('d', 'c'), reset('r', 'd', { firstKeptEntryId: 'c' }), user('e', 'r')],
      ['c', 'd', 'e'],
      ['6 compaction'],
    ],
    [
      'a reset while a call is open',
      [user('c', 'b'), call('d', 'c'), reset('r', 'd'), user('e', 'r')],
      ['e'],
      ['6 compaction'],
    ],
    [
      'a rewind to before a reset',
      [reset('r', 'b'), user('c', 'r'), reply('d', 'c'), leaf('l', 'b'), user('e', 'b')],
      ['c', 'd', 'e'],
      ['4 compaction'],
    ],
    [
      'a rewind to just after a reset',
      [reset('r', 'b'), user('c', 'r'), leaf('l', 'r'), user('d', 'r')],
      ['d'],
      ['4 compaction', '6 rewind'],
    ],
    [
      'an entry that hangs under a side entry after a rewind',
      [
        user('c', 'b'),
        { ...reply('side', 'c'), appendMode: 'side' },
        leaf('l', 'b', { appendParentId: 'side' }),
        user('d', 'side'),
      ],
      ['a', 'b', 'd'],
      ['5 sidechain', '6 rewind'],
    ],
    [
      'what is never sent again',
      [
        user('c', 'b', '/status', { excludeFromContext: true }),
        reply('d', 'c', 'd', { provider: 'openclaw', model: 'gateway-injected' }),
        reply('e', 'd', 'e', { openclawDeliveryMirror: { kind: 'channel-final' } }),
        user('f', 'e', ' '),
        user('g', 'f'),
        line('custom_message', 'h', 'g', { customType: 'openclaw.runtime-context', content: 'h' }),
        reply('i', 'h', 'NO_REPLY.'),
        reply('j', 'i', 'Say NO_REPLY to be silent.'),
      ],
      ['a', 'b', 'g', 'Say NO_REPLY to be silent.'],
    ],
    [
      'a reply that failed part of the way',
      [user('c', 'b'), reply('d', 'c', 'd', { stopReason: 'aborted' }), user('e', 'd')],
      ['a', 'b', 'c', expect.stringMatching(/^\[This turn failed/), 'e'],
    ],
    [
      'quiet heartbeats',
      [
        ...[poll('c', 'b'), call('d', 'c'), result('e', 'd'), reply('f', 'e', 'NO_REPLY')],
        ...[poll('g', 'f'), reply('h', 'g', 'All is well. **HEARTBEAT_OK**')],
        ...[poll('i', 'h'), responds('j', 'i', false), result('k', 'j'), reply('l', 'k')],
        ...[user('m', 'l'), reply('n', 'm', 'HEARTBEAT_OK')],
      ],
      ['a', 'b', 'm', 'HEARTBEAT_OK'],
    ],
    [
      'heartbeats that got no answer before the next prompt',
      [
        ...[poll('c', 'b'), poll('d', 'c'), call('e', 'd'), result('f', 'e'), call('g', 'f')],
        ...[user('h', 'g'), reply('i', 'h'), poll('j', 'i'), responds('k', 'j', true)],
        ...[poll('l', 'k'), reply('m', 'l', 'NO_REPLY'), user('n', 'm'), poll('o', 'n')],
      ],
      ['a', 'b', 'h', 'i', 'n', POLL],
    ],
    [
      'a prompt that is written anew after a heartbeat that got no answer',
      [poll('c', 'b'), user('d', 'c'), reply('e', 'd'), user('f', 'c')],
      ['a', 'b', 'f'],
      ['7 rewind'],
    ],
    [
      'a reset that keeps the turns from an unanswered heartbeat on',
      [poll('c', 'b'), user('d', 'c'), reply('e', 'd'), reset('r', 'e', { firstKeptEntryId: 'c' })],
      ['d', 'e'],
      ['7 compaction'],
    ],
    [
      'heartbeats with news',
      [
        ...[poll('c', 'b'), reply('d', 'c')],
        ...[poll('e', 'd'), responds('f', 'e', true), result('g', 'f')],
        ...[reply('h', 'g', 'NO_REPLY'), user('i', 'h')],
      ],
      ['a', 'b', POLL, 'd', POLL, 'call f', 'g', 'i'],
    ],
    [
      'a reset that keeps the turns from a quiet heartbeat on',
      [
        ...[poll('c', 'b'), reply('d', 'c', 'HEARTBEAT_OK'), user('e', 'd'), reply('f', 'e')],
        reset('r', 'f', { firstKeptEntryId: 'c' }),
      ],
      ['e', 'f'],
      ['8 compaction'],
    ],
  ])('%s', (name, lines, ...expected) =>
    check('openclaw')(name, [header(), ...turn, ...lines], ...expected),
  );

  test('a quiet heartbeat starts no epoch, and gives the session no title', async () => {
    const { session } = await imported([header(), poll('a', null)]);
    const { epoch } = await session.get('context');
    await session.append([reply('b', 'a', 'NO_REPLY')], { format: 'openclaw' });
    expect(await session.get('context')).toMatchObject({ epoch, messages: [] });
    expect((await session.get('')).title ?? null).toBeNull();
  });

  test('a provider is told who sent a prompt, and a title is not', async () => {
    const provenance = { kind: 'inter_session', sourceSessionKey: 'agent:ops:main' };
    const { session } = await imported([
      header(),
      user('a', null, 'Hello', { __openclaw: { senderId: '7', senderName: 'Ann' } }),
      reply('b', 'a'),
      user('c', 'b', 'Done', { provenance }),
    ]);
    expect(await session.said()).toEqual([
      'Conversation info: ⟦openclaw:ctx⟧\n```json\n{"sender":{"id":"7","name":"Ann"}}\n```\n\nHello',
      'b',
      '[Inter-session message] sourceSession=agent:ops:main isUser=false\nDone',
    ]);
    expect(await session.get('')).toMatchObject({ title: 'Hello' });
  });

  test("an older transcript, which is read as pi's, has its reset honoured", () => {
    const lines = [header('w1', { version: 3 }), ...turn, reset('r', 'b'), user('c', 'r')];
    return check('pi')('', lines, ['c'], ['4 compaction']);
  });

  test.each([3, 4])('a summary of version %d has requests, and no heartbeats', async (version) => {
    const { session } = await imported([
      header('w1', { version }),
      ...[user('a', null, 'Send the report.'), reply('b', 'a')],
      ...[poll('c', 'b'), reply('d', 'c', 'The printer is out of paper.')],
    ]);
    await session.compact({ keepTokens: 0 });
    const summary = (await session.said()).join();
    expect(summary).toContain('Send the report.');
    expect(summary).not.toContain(POLL);
  });

  const pruned = { customType: 'openclaw.cache-ttl', data: { prunedToolResults: [{ key: 'k' }] } };
  test.each([
    [user('c', 'b', 'c', { __openclaw: { media: [{ contentType: 'image/png' }] } }), /images/],
    [line('custom', 'c', 'b', pruned), /shortened copies/],
    [line('handover', 'c', 'b'), /type "handover"/],
  ])('what an import lacks is named: %#', async (entry, warning) => {
    const { report } = await imported([header(), ...turn, entry]);
    expect(report.warnings).toEqual([expect.stringMatching(warning)]);
  });

  test.each([
    [3, '', 'pi'],
    [3, '?format=openclaw', 'openclaw'],
    [4, '?format=pi', 'pi'],
  ])('a transcript of version %d, imported with "%s", is %s', async (version, query, format) => {
    const file = jsonLines([header('w1', { version }), ...turn]);
    expect(await api.session().post(`import${query}`, file)).toMatchObject({ format });
  });
});

async function importing(path) {
  const { code, stdout, stderr } = await cli.run(['import', path, '--json']);
  return { code, stderr, ...(stdout && JSON.parse(stdout)) };
}

const said = (key) => api.session(key).said();
const newKey = () => `agent:main:${randomUUID()}`;
const LATER = { timestamp: '2026-03-02T09:30:00.000Z' };

describe('the store', () => {
  test('follows a key through a rewind, a rewrite and a new transcript', async () => {
    const [store, key] = [await newStore(), newKey()];
    const first = [...turn, user('c', 'b', 'c'.repeat(2000)), reply('d', 'c')];
    store.addWindow(key, [header('w1'), ...first], { label: 'Plans' });
    expect(await importing(store.file)).toMatchObject({ session: key, format: 'openclaw' });
    expect(await said(key)).toEqual(['a', 'b', 'c'.repeat(2000), 'd']);
    expect(await api.session(key).get('')).toMatchObject({ title: 'Plans' });

    const rewound = [...first, leaf('l', 'b'), user('e', 'b')];
    store.addWindow(key, [header('w2', LATER), ...rewound]);
    expect(await importing(store.file)).toMatchObject({ branch: 'main', report: { added: 2 } });
    expect(await said(key)).toEqual(['a', 'b', 'e']);
    expect(await api.session(key).said({ ref: 'id:d' })).toHaveLength(4);

    store.rewrite('w2', 6, user('e', 'b', 'rewritten'));
    expect(await importing(store.file)).toMatchObject({ branch: 'main', report: { added: 1 } });
    expect(await said(key)).toEqual(['a', 'b', 'rewritten']);

    store.addWindow(key, [header('w3', LATER), user('f', null)]);
    const { items } = await importing(store.file);
    expect(items).toMatchObject([{ session: `${key}:w1` }, { session: key, branch: 'main' }]);
    expect([await said(`${key}:w1`), await said(key)]).toEqual([['a', 'b', 'rewritten'], ['f']]);
    expect((await importing(store.file)).items.map(({ report }) => report.added)).toEqual([0, 0]);
  });

  test('is imported from a home folder, with its archives and nothing else', async () => {
    const store = await newStore();
    const [inRow, inFile, lost, old] = [newKey(), newKey(), newKey(), newKey()];
    const lines = (id) => [header(id), user(id, null)];
    for (const [key, id] of [
      [inRow, 'row'],
      [inFile, 'file'],
      [lost, 'lost'],
    ]) {
      store.addWindow(key, lines(id));
      store.makeCold(id, id);
    }
    store.addWindow(old, [header('old', { version: 3 }), ...turn, reset('r', 'b'), user('c', 'r')]);
    const deleted = randomUUID();
    store.addArchive(`${deleted}.jsonl.deleted.1.zst`, lines('deleted'));
    writeFileSync(join(store.home, 'openclaw.json'), '{"gateway":{"auth":{"token":"dummy"}}}');
    writeFileSync(join(dirname(store.file), 'auth-profiles.json'), '{"profiles":{}}');
    writeFileSync(join(store.home, 'page.js.gz'), gzipSync('export {};'));

    const { code, items, skipped } = await importing(store.home);
    const contexts = {};
    for (const { session } of items) contexts[session] = await said(session);
    expect(contexts).toEqual({
      [inRow]: ['row'],
      [inFile]: ['file'],
      [old]: ['c'],
      [`${deleted}.deleted.1`]: ['deleted'],
    });
    expect(code).not.toBe(0);
    const reasons = Object.fromEntries(skipped.map(({ file, detail }) => [basename(file), detail]));
    expect(reasons).toEqual({
      'openclaw.json': expect.stringContaining('not a transcript'),
      'auth-profiles.json': expect.stringContaining('not a transcript'),
      'file.jsonl.zst': expect.stringContaining('not a transcript'),
      'openclaw-agent.sqlite': expect.stringMatching(/should be in .*sessions\/cold\/lost/),
    });
  });

  test.each([
    ['PRAGMA user_version = 24; CREATE TABLE reminders (id)', undefined],
    ['PRAGMA user_version = 24; CREATE TABLE transcript_chunks (id)', /24.*transcript_chunks/],
    ['PRAGMA user_version = 24; ALTER TABLE transcript_events ADD hidden', /24.*other columns/],
    ['PRAGMA user_version = 13', /version 13.*openclaw doctor/],
    ["UPDATE transcript_events SET event_json = NULL, event_zstd = x'00' WHERE seq = 1", /entry 1/],
  ])('is read rightly or refused after: %s', async (change, refusal) => {
    const [store, key] = [await newStore(), newKey()];
    store.addWindow(key, [header(), ...turn]);
    store.database.exec(change);
    const { stderr } = await importing(store.file);
    if (refusal) expect(stderr).toMatch(refusal);
    else expect(await said(key)).toEqual(['a', 'b']);
  });

  test.each(['closed', 'killed'])('is not changed after OpenClaw was %s', async (how) => {
    const [store, key] = [await newStore(), newKey()];
    store.addWindow(key, [header(), ...turn]);
    if (how === 'closed') store.database.exec('PRAGMA wal_checkpoint(TRUNCATE)');
    const file = join(scratchFolder(), 'openclaw-agent.sqlite');
    for (const suffix of how === 'closed' ? [''] : ['', '-wal', '-shm'])
      copyFileSync(store.file + suffix, file + suffix);

    const before = fingerprintsOfFiles(dirname(file));
    await importing(file);
    expect(await said(key)).toEqual(['a', 'b']);
    expect(fingerprintsOfFiles(dirname(file))).toEqual(before);
  });

  test('gives only whole transactions while it is being written', async () => {
    const [store, key] = [await newStore(), newKey()];
    store.addWindow(key, [header(), user('0', null), reply('1', '0')]);
    let count = 2;
    const writer = setInterval(() => {
      const [before, prompt, answer] = [count - 1, count++, count++].map(String);
      store.append('w1', [user(prompt, before), reply(answer, prompt)]);
    }, 2);
    try {
      for (let round = 0; round < 2; round++)
        expect(await importing(store.file)).toMatchObject({ code: 0, branch: 'main' });
    } finally {
      clearInterval(writer);
    }
    const texts = await said(key);
    expect(texts.length).toBeGreaterThan(2);
    expect(texts.length % 2).toBe(0);
    expect(texts).toEqual(texts.map((_, at) => String(at)));
  });
});

describe('a trajectory', () => {
  const entries = [...turn, reset('r', 'b'), user('c', 'r'), call('d', 'c'), result('e', 'd')];
  const trace = { traceSchema: 'openclaw-trajectory', schemaVersion: 1 };
  const eventOf = ({ type, id, parentId, timestamp, ...data }, at) => ({
    ...trace,
    source: 'transcript',
    type: data.message ? `${data.message.role}.message` : `session.${type}`,
    ts: timestamp,
    sourceSeq: at + 1,
    entryId: id,
    parentEntryId: parentId,
    data,
  });
  const branchOf = (id, kept) =>
    JSON.stringify({ header: header(id), leafId: 'e', entries: kept }, null, 2);

  function exportOf(request, events = entries.map(eventOf)) {
    const [folder, id] = [scratchFolder(), randomUUID()];
    const compiled = { ...trace, source: 'runtime', type: 'context.compiled', data: request };
    const files = {
      'session-branch.json': branchOf(id, [...turn, ...Array(4).fill('[Truncated]')]),
      'events.jsonl': jsonLines([...events.toReversed(), compiled]),
      'manifest.json': JSON.stringify(trace),
      'tools.json': JSON.stringify(request.tools),
    };
    for (const [name, text] of Object.entries(files)) writeFileSync(join(folder, name), text);
    return { folder, id };
  }
  const tools = [{ name: 'read', description: 'Reads.', parameters: { type: 'object' } }];

  test('gets its cut entries, its system prompt and its tools from its events', async () => {
    const { folder, id } = exportOf({ systemPrompt: 'Be brief.', tools });
    const { code, items, skipped } = await importing(folder);
    expect({ code, items }).toMatchObject({
      code: 0,
      items: [{ session: id, format: 'openclaw' }],
    });
    expect(items[0].report.warnings).toEqual([expect.stringContaining('redacts')]);
    expect(skipped.map(({ file }) => basename(file)).sort()).toEqual([
      'events.jsonl',
      'manifest.json',
      'tools.json',
    ]);
    expect(await said(id)).toEqual(['c', 'call d', 'e']);
    expect(await api.session(id).get('context', { for: 'openai-chat' })).toMatchObject({
      messages: [{ role: 'system', content: 'Be brief.' }, {}, {}, {}],
      tools: [{ function: tools[0] }],
    });
  });

  test('does not take a placeholder for a system prompt or a tool', async () => {
    const systemPrompt = '[Oversized diagnostic JSON redacted]';
    const { folder, id } = exportOf({ systemPrompt, tools: [...tools, '[Truncated]'] });
    const { report } = await importing(join(folder, 'session-branch.json'));
    expect(report.warnings.join()).toMatch(/the system prompt.*the list of tools/);
    expect((await api.session(id).get('context')).state).toEqual({});
  });

  test('is refused if an event is missing', async () => {
    const { folder } = exportOf({ tools }, entries.map(eventOf).toSpliced(2, 1));
    const { stderr } = await importing(join(folder, 'session-branch.json'));
    expect(stderr).toContain('lacks some entries');
  });

  test('without its events is imported only if no entry was cut', async () => {
    const session = api.session();
    const cut = branchOf('w1', [...turn, '[Truncated]']);
    expect((await session.refusal('POST', 'import', cut)).detail).toMatch(/entries\[2\] was cut/);
    await session.post('import', branchOf('w1', entries));
    expect(await session.said()).toEqual(['c', 'call d', 'e']);
    expect(String(await session.file())).toBe(jsonLines([header(), ...entries]));
  });
});

test("an export to an agent's folder is a new session for OpenClaw to take in", async () => {
  const { session } = await imported([header('w1', { sessionKey: 'agent:ops:main' }), ...turn]);
  await session.append([plainUser('c'), assistant('d')]);
  const exportTo = async (folder) =>
    JSON.parse(await cli.succeed(`export --session ${session.key} --out ${folder}/ --json`));
  expect(await exportTo(scratchFolder())).not.toHaveProperty('command');

  const folder = join(scratchFolder(), 'agents/ops/sessions');
  mkdirSync(folder, { recursive: true });
  const { file, command, note } = await exportTo(folder);
  expect(command).toBe('openclaw doctor --session-sqlite import --session-sqlite-agent ops');
  const index = readFileSync(join(folder, 'sessions.json'), 'utf8');
  const [[key, { sessionId, sessionFile }]] = Object.entries(JSON.parse(index));
  expect(note).toContain(key);
  expect(file).toBe(join(folder, sessionFile));
  const lines = readFileSync(file, 'utf8').trimEnd().split('\n');
  expect(JSON.parse(lines[0])).toEqual(header(sessionId));
  expect(await (await imported(lines)).session.said()).toEqual(['a', 'b', 'c', 'd']);

  expect((await exportTo(folder)).note).toContain('has not taken in yet');
  expect(readFileSync(join(folder, 'sessions.json'), 'utf8')).toBe(index);
});
