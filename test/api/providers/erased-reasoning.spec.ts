// Anthropic signs thinking together with all that came before it, so an erasure makes some thinking invalid.

import { beforeAll, expect, test } from '@jest/globals';
import { Anabranch } from '#client';
import { Deployment } from '../../support/deployment.js';
import { claude, jsonLines } from '../../support/log-lines.js';
import { LINES } from '../../support/logs/transcripts.js';
import { assistant, range, text, user } from '../../support/messages.js';
import { refusalOf } from '../../support/providers/provider-rules.js';
import { rendered, repairsIn, requestFrom, TARGETS } from '../../support/providers/rendering.js';
import { signatureRefusal, thinkingAfter } from '../../support/providers/signing-model.js';

const SECRET = 'sk-live-0123456789';
const format = 'anthropic';

let deployment, api, client;
beforeAll(async () => {
  const server = await (deployment = new Deployment()).serve();
  ({ api } = server);
  client = new Anabranch({ url: server.url });
});

async function erase({ key }, request = { text: SECRET }) {
  const session = client.session(key);
  expect((await session.settled(await session.erase(request))).status).toBe('done');
}

/** `meanwhile` happens while the model writes. */
async function talk(session, prompt, { meanwhile, thought = '' } = {}) {
  await session.append([user(prompt)], { format });
  const context = await rendered(session, format);
  await meanwhile?.();
  const block = thinkingAfter(context);
  const message = assistant([{ ...block, thinking: block.thinking + thought }, text('Yes.')]);
  await session.append([message], { format, seen: context.version });
}

/** Returns the entries whose thinking is kept, which must be valid both converted and as stored. */
async function thinkers(session) {
  const [converted, stored] = [await rendered(session, format), await session.get('context')];
  const [first, second] = [converted, { ...stored, system: stored.state.system }].map((context) => {
    expect(refusalOf(format, requestFrom(context))).toBeUndefined();
    expect(signatureRefusal(requestFrom(context))).toBeUndefined();
    return context.entries.filter((_, at) => context.messages[at].content[0].type === 'thinking');
  });
  return { converted: first, stored: second };
}

const both = (...entries) => ({ converted: entries, stored: entries });

test('thinking is kept before an erased message, dropped after it, and kept if it is new', async () => {
  const session = api.session();
  for (const prompt of ['a', SECRET, 'c']) await talk(session, prompt);
  await erase(session);
  expect(await thinkers(session)).toEqual(both('e2'));
  expect(repairsIn(await session.get('context'))).toEqual([
    'dropped_reasoning e4',
    'dropped_reasoning e6',
  ]);
  await talk(session, 'd');
  expect(await thinkers(session)).toEqual({ converted: ['e8'], stored: ['e2', 'e8'] });
  expect((await session.get('messages')).messages[5].content[0].type).toBe('thinking');
});

test("a handle's cached context gets the new text and state", async () => {
  const session = api.session();
  await session.call('PATCH', 'state', { state: { system: SECRET } });
  await talk(session, SECRET);
  const main = await client.session(session.key).open();
  const context = await main.context();
  await erase(session);
  const { messages, state } = await session.get('context');
  expect(messages[0]).toEqual(user('[erased]'));
  expect(await main.refresh(context)).toMatchObject({ messages, state });
  expect(await main.context()).toMatchObject({ messages, state: { system: '[erased]' } });
});

test('a cached context gets the new text if it was erased while the branch had left it', async () => {
  const main = await client.session(api.session().key).open();
  await main.append([user(SECRET)]);
  const context = await main.context();
  await main.restore('e0');
  await erase(main.session);
  await main.restore('e1');
  expect((await main.refresh(context)).messages).toEqual([user('[erased]')]);
});

test('a server that has not loaded the session drops the same thinking', async () => {
  const session = api.session();
  for (const prompt of ['a', SECRET]) await talk(session, prompt);
  await erase(session);
  await session.get('context');
  const other = await deployment.serve();
  expect(await thinkers(other.api.session(session.key))).toEqual(both('e2'));
});

test('thinking that held the text loses its signature, which is an encrypted copy', async () => {
  const session = api.session();
  await talk(session, 'a', { thought: SECRET });
  await erase(session);
  expect(await thinkers(session)).toEqual(both());
  expect((await session.get('messages')).messages[1].content[0]).toEqual({
    type: 'thinking',
    thinking: expect.stringMatching(/\[erased\]$/),
    signature: '',
  });
});

test('a reply that was being written during the erasure loses its thinking', async () => {
  const session = api.session();
  await talk(session, SECRET, { meanwhile: () => erase(session) });
  expect(await thinkers(session)).toEqual(both());
});

test.each([
  ['the system prompt', { system: `Use ${SECRET}.` }, []],
  ['another field of the state', { system: 'Be brief.', data: SECRET }, ['e3']],
])('after an erasure in %s', async (_, state, kept) => {
  const session = api.session();
  await session.call('PATCH', 'state', { state });
  await talk(session, 'a');
  await erase(session);
  expect(await thinkers(session)).toEqual(both(...kept));
});

test('a long context lists the thinking that it has dropped', async () => {
  const session = api.session();
  const thought = { type: 'thinking', thinking: 'Hm.', signature: 'c2ln' };
  const filler = range(1200).map((at) => (at % 2 ? user : assistant)('x'.repeat(4000)));
  for (const messages of [[user(SECRET)], filler.slice(0, 600), filler.slice(600)])
    await session.append(messages, { format });
  await session.append([assistant([thought])], { format });
  await erase(session);
  const context = await session.get('context');
  expect(context.messages.at(-1)).toEqual(assistant([text('[erased]')]));
  expect(repairsIn(context)).toEqual(['dropped_reasoning e1202']);
});

test("Claude Code's export leaves out the thinking that has become invalid, and stays linked", async () => {
  const session = api.session();
  const lines = [
    ...[claude.user('a', null), claude.thinking('t1', 'a', 'm'), claude.reply('b', 't1', 'm')],
    claude.user('c', 'b', { content: SECRET }),
    ...[claude.thinking('t2', 'c', 'n'), claude.reply('d', 't2', 'n')],
  ];
  await session.post('import', jsonLines(lines));
  await erase(session);
  const exported = String(await session.file())
    .trim()
    .split('\n')
    .map(JSON.parse);
  expect(exported.filter(({ uuid }) => uuid).map((line) => [line.uuid, line.parentUuid])).toEqual([
    ['a', null],
    ['t1', 'a'],
    ['b', 't1'],
    ['c', 'b'],
    ['d', 'c'],
  ]);
});

test.each(Object.keys(LINES))('providers accept %s with every message erased', async (name) => {
  const session = api.session();
  const { entries } = await session.append(LINES[name], { format: name });
  const before = await session.get('context');
  await erase(session, { entries });
  for (const provider of TARGETS)
    expect(JSON.stringify(await rendered(session, provider))).not.toMatch(/Grüße|So far|iVBOR/);
  expect((await session.get('context')).entries).toEqual(before.entries);
});
