// One of every kind of command, each on a session that has something for it to act on.

import { assistant, calls, result, turns, user } from '../../support/messages.js';

/** It takes two chunks. */
export const LARGE = `large large ${'.'.repeat(540_000)}`;
export const LEAK = 'sk-leaked';
/** The first fills a page, so they are imported as two commands. */
const LINES = [user('.'.repeat(400_000)), assistant('b')].map((line) => JSON.stringify(line));

async function prepare(session) {
  await session.append(turns(2));
  await session.post('checkpoints/mark');
  await session.fork('side', 'main');
  await session.append(turns(2, { from: 3 }), { branch: 'side' });
  await session.call('PATCH', 'state', { state: { system: 'Be brief.' } });
  await session.append(turns(2, { from: 5 }));
}

const post = (path, body) => () => ['POST', path, body];

const onEffect = (action, fields, before) => async (session) => {
  const id = await session.queue(fields);
  if (before) await session.post(`effects/${id}/${before}`);
  return ['POST', `effects/${id}/${action}`];
};

async function waitingMerge(session) {
  await session.append([calls('a')]);
  return (await session.merge(['side'], { summary: 'Found.' })).id;
}

const fenced = (path, body) => async (session) => {
  const { version } = await session.get('branches/main');
  return ['POST', path, { ...body, ifVersion: version }];
};

const ON_PREPARED = {
  'an append': post('messages', { messages: [user('a'), assistant('b')] }),
  'a fenced append': fenced('messages', { messages: [user('a')] }),
  'an append in chunks': post('messages', { messages: [user(LARGE), assistant('b')] }),
  'replacing the last message': fenced('messages', { messages: [assistant('b')], replaceLast: 1 }),
  'an append that lands a merge': async (session) => {
    await waitingMerge(session);
    return ['POST', 'messages', { messages: [result('a')] }];
  },
  'patching the state': () => ['PATCH', 'state', { state: { data: { step: 1 } } }],
  'replacing the state': () => ['PUT', 'state', { state: { model: 'other' } }],
  'updating the session': () => ['PUT', '', { title: 'Title' }],
  'saving a checkpoint': post('checkpoints/new', { notes: { task: 'Test.' } }),
  'deleting a checkpoint': () => ['DELETE', 'checkpoints/mark'],
  'a fork': post('branches', { name: 'new', from: 'mark', switch: true }),
  'a restore that cancels an effect': async (session) => {
    await session.queue();
    return ['POST', 'restore/main~1'];
  },
  'a switch': post('switch/side'),
  'archiving a branch': () => ['PATCH', 'branches/side', { archived: true }],
  'queueing an effect': post('effects', { kind: 'send', payload: 'Hello' }),
  'approving an effect': onEffect('approve', { needsApproval: true }),
  'denying an effect': onEffect('deny', { needsApproval: true }),
  'claiming an effect': onEffect('claim'),
  'completing an effect': onEffect('complete', {}, 'claim'),
  'cancelling an effect': onEffect('cancel'),
  'cancelling a job': async (session) => ['POST', `jobs/${await waitingMerge(session)}/cancel`],
  'a verbatim merge': post('merges', { sources: ['side'], strategy: 'verbatim', archive: true }),
  "a merge with the caller's summary": post('merges', { sources: ['side'], summary: 'Found.' }),
  'a merge, until it lands': post('merges', { sources: ['side'] }),
  'a compaction, until it lands': post('compactions', { keepTokens: 0 }),
  'a checkpoint, until it has notes': post('checkpoints/new', { describe: true }),
  'closing, until there is a digest': post('close'),
  'importing a list': post('import?format=openai-chat', JSON.stringify(turns(8))),
  'importing lines in two pages': post('import?format=openai-chat', LINES.join('\n')),
  'erasing, until the bytes are gone': async (session) => {
    await session.keyed('leak').append([user(`a ${LEAK}`)]);
    await session.call('PUT', '', { title: LEAK });
    await session.append([user(`${LEAK} ${'.'.repeat(540_000)}`)], { branch: 'side' });
    return ['POST', 'erasures', { text: LEAK }];
  },
  'deleting, until all is purged': async (session) => {
    await session.append([user(LARGE)]);
    return ['DELETE', ''];
  },
};

/** Each prepares a session, and gives the `[method, path, body]` to send to it. */
export const COMMANDS = {
  'an append that creates its session': post('messages', { messages: [user('a')] }),
  ...Object.fromEntries(
    Object.entries(ON_PREPARED).map(([name, command]) => [
      name,
      (session) => prepare(session).then(() => command(session)),
    ]),
  ),
  'importing a bundle': async ({ api, key }) => {
    const source = api.session(`source of ${key}`);
    await source.append([user(LARGE)]);
    await prepare(source);
    return ['POST', 'import', (await source.send('GET', 'export?format=anabranch')).text];
  },
};
