import { beforeAll, describe, expect, test } from '@jest/globals';
import { Deployment } from '../../support/deployment.js';
import { assistant, calls, text, toolResult, toolUse, user } from '../../support/messages.js';
import { rendered, repairsIn, requestFrom } from '../../support/providers/rendering.js';
import { signatureRefusal, thinkingAfter } from '../../support/providers/signing-model.js';

let deployment, api;
beforeAll(async () => ({ api } = await (deployment = new Deployment()).serve()));

describe("Anthropic's signed thinking", () => {
  const format = 'anthropic';
  const tools = ['a', 'b'].map((name) => ({ type: 'function', function: { name } }));
  const patch = (session, state) => session.call('PATCH', 'state', { state });

  /** `meanwhile` happens while the model writes. */
  async function reply(session, blocks, { branch = 'main', meanwhile } = {}) {
    const context = await rendered(session, format, { ref: branch });
    await meanwhile?.();
    const message = assistant([thinkingAfter(context), ...blocks]);
    return session.append([message], { format, branch, seen: context.version });
  }

  async function talk(session, options = {}) {
    await session.append([user('Well?')], { format, branch: options.branch });
    return reply(session, [text('Yes.')], options);
  }

  /** Its replies are e3 and e5. */
  async function twoReplies() {
    const session = api.session();
    await patch(session, { system: 'Be brief.', tools });
    await talk(session);
    await talk(session);
    return session;
  }

  async function thinkers(session, query) {
    const context = await rendered(session, format, query);
    expect(signatureRefusal(requestFrom(context))).toBeUndefined();
    return context.entries.filter((_, at) => context.messages[at].content[0].type === 'thinking');
  }

  test.each([
    ['other settings', { model: 'other', data: 1 }],
    ['reordered tools', { tools: tools.toReversed() }],
    [
      'a cache marker',
      { system: [{ ...text('Be brief.'), cache_control: { type: 'ephemeral' } }] },
    ],
  ])('is kept with %s', async (_, state) => {
    const session = await twoReplies();
    await patch(session, state);
    expect(await thinkers(session)).toEqual(['e3', 'e5']);
  });

  test('is kept by a fork, a restore, a summarised merge and a limit that is not reached', async () => {
    const session = await twoReplies();
    await session.fork('side', 'e3');
    await talk(session, { branch: 'side' });
    expect(await thinkers(session, { ref: 'side' })).toEqual(['e3', 'e7']);
    await session.compact({ summary: 'all', keepFrom: 'e4' });
    await session.restore('e5');
    await session.merge(['side'], { summary: 'Found.' });
    expect(await thinkers(session, { maxTokens: 100_000 })).toEqual(['e3', 'e5']);
  });

  test.each([
    ['another system prompt', (session) => patch(session, { system: 'Be long.' })],
    ['other tools', (session) => patch(session, { tools: tools.slice(1) })],
    ['a compaction', (session) => session.compact({ summary: 'all', keepFrom: 'e4' })],
  ])(
    'is dropped after %s, though it is still stored, and new thinking is kept',
    async (_, step) => {
      const session = await twoReplies();
      await step(session);
      expect(await thinkers(session)).toEqual([]);
      expect(repairsIn(await rendered(session, format))).toContain('dropped_reasoning e5');
      expect((await session.texts()).at(-1)).toContain('signature');
      const { head } = await talk(session);
      expect(await thinkers(session)).toEqual([head]);
    },
  );

  test('is dropped by trimming, and for OpenAI', async () => {
    const session = await twoReplies();
    expect(await thinkers(session, { maxTokens: 1 })).toEqual([]);
    expect((await rendered(session, 'openai-chat')).messages.at(-1)).toEqual(assistant('Yes.'));
  });

  describe('that was written from a trimmed context', () => {
    async function talkTrimmed(session, branch = 'main') {
      await session.append([user('Well?')], { format, branch });
      const context = await rendered(session, format, { ref: branch, maxTokens: 1 });
      const messages = [assistant([thinkingAfter(context), text('Yes.')])];
      return { messages, store: (to = session) => to.append(messages, { format, branch }) };
    }

    test('is left out of the whole context, and thinking from the whole context is kept again', async () => {
      const session = await twoReplies();
      await (await talkTrimmed(session)).store();
      expect(await thinkers(session)).toEqual(['e3', 'e5']);
      const { head } = await talk(session);
      expect(await thinkers(session)).toEqual([head]);
    });

    test('is left out although somebody read the whole context while it was written', async () => {
      const session = await twoReplies();
      const { store } = await talkTrimmed(session);
      await rendered(session, format);
      await store();
      expect(await thinkers(session)).toEqual(['e3', 'e5']);
    });

    test('is left out of later replies, if their writer went on without reading again', async () => {
      const session = await twoReplies();
      const { messages, store } = await talkTrimmed(session);
      await store();
      await session.fork('later');
      await session.append([user('More.'), ...messages], { format, branch: 'later' });
      expect(await thinkers(session, { ref: 'later' })).toEqual(['e3', 'e5']);
    });

    test('costs another branch nothing', async () => {
      const session = await twoReplies();
      await session.fork('side');
      const { head } = await talk(session, { meanwhile: () => talkTrimmed(session, 'side') });
      expect(await thinkers(session)).toEqual(['e3', 'e5', head]);
    });

    test('is known to another process, and in a bundle', async () => {
      const session = await twoReplies();
      const { store } = await talkTrimmed(session);
      await store(session.on((await deployment.serve()).api));
      const moved = api.session();
      await moved.post('import', await session.file({ format: 'anabranch' }));
      expect(await thinkers(moved)).toEqual(['e3', 'e5']);
    });
  });

  test('is dropped from what a verbatim merge brings', async () => {
    const session = await twoReplies();
    await session.fork('side', 'e3');
    await talk(session, { branch: 'side' });
    await session.merge(['side'], { strategy: 'verbatim' });
    expect(await thinkers(session)).toEqual(['e3', 'e5']);
    expect(repairsIn(await rendered(session, format))).toEqual(['dropped_reasoning e9']);
  });

  test('is kept as one run, the last that holds', async () => {
    const session = await twoReplies();
    await patch(session, { system: 'Be long.' });
    await talk(session);
    await patch(session, { system: 'Be brief.' });
    expect(await thinkers(session)).toEqual(['e3', 'e5']);
    const { head } = await talk(session);
    expect(await thinkers(session)).toEqual([head]);
  });

  test.each([
    ['a message', (session) => session.append([user('Also this.')], { format })],
    ['a system prompt', (session) => patch(session, { system: 'Be long.' })],
    ['a compaction', (session) => session.compact({ summary: 'all', keepFrom: 'e4' })],
    ['a rewind', (session) => session.restore('e4')],
  ])('is dropped if its writer had not seen %s', async (_, step) => {
    const session = await twoReplies();
    const { head } = await talk(session, { meanwhile: () => step(session) });
    expect(await thinkers(session)).not.toContain(head);
  });

  test('is kept if all that its writer had not seen is a setting', async () => {
    const session = await twoReplies();
    const { head } = await talk(session, { meanwhile: () => patch(session, { data: 1 }) });
    expect(await thinkers(session)).toEqual(['e3', 'e5', head]);
  });

  test('is kept in a reply that replaces the last', async () => {
    const session = await twoReplies();
    const { version, messages, ...rest } = await rendered(session, format);
    const thinking = thinkingAfter({ ...rest, messages: messages.slice(0, -1) });
    const fields = { format, replaceLast: 1, ifVersion: version, seen: version };
    const { head } = await session.append([assistant([thinking, text('No.')])], fields);
    expect(await thinkers(session)).toEqual(['e3', head]);
  });

  test('is kept in the reply to a call that was closed, unless its result still comes', async () => {
    const session = await twoReplies();
    await session.append([user('Run it.')], { format });
    await reply(session, toolUse('a').content);
    await reply(session, toolUse('b').content);
    await session.append([toolResult('b')], { format });
    expect(await thinkers(session)).toEqual(['e3', 'e5', 'e7', 'e8']);
    await session.append([toolResult('a')], { format });
    expect(await thinkers(session)).toEqual(['e3', 'e5', 'e7']);
  });

  test('is kept when a result comes too late for its call', async () => {
    const session = await twoReplies();
    await session.append([user('Run it.'), toolUse('a')], { format });
    await reply(session, [text('It did not run.')]);
    await session.append([calls('b')], { format: 'openai-chat' });
    await reply(session, [text('Nor did that.')]);
    await session.append([toolResult('a')], { format });
    expect(await thinkers(session)).toEqual(['e3', 'e5', 'e8', 'e10']);
  });

  const thinking = { type: 'thinking', thinking: 'Hm.', signature: 's' };
  test.each([
    ['has no signature', [[{ ...thinking, signature: '' }, text('Yes.')]]],
    ['leads to nothing', [[thinking, text(' ')]]],
    ['does not begin its turn', [[text('Wait.')], [thinking, text('Yes.')]]],
  ])('is dropped if it %s', async (_, replies) => {
    const session = api.session();
    const { head } = await session.append([user('Well?'), ...replies.map(assistant)], { format });
    expect(repairsIn(await rendered(session, format))).toContain(`dropped_reasoning ${head}`);
  });
});

describe('a reasoning item and the call that it leads to', () => {
  const format = 'openai-responses';
  const reasoning = { type: 'reasoning', id: 'rs_1', summary: [], encrypted_content: 'x' };
  const call = { type: 'function_call', id: 'fc_1', call_id: 'a', name: 'f', arguments: '{}' };
  const output = { type: 'function_call_output', call_id: 'a', output: 'ok' };
  const itemsIn = async (session, query) =>
    (await session.get('context', query)).messages.filter(({ role }) => !role);

  async function sessionWith(items) {
    const session = api.session();
    await session.append([user('Go.'), ...items], { format });
    return session;
  }

  test.each([{ keepFrom: 'e3' }, { keepFrom: 'e4' }, { keepTokens: 1 }])(
    'are both kept by a compaction with %j',
    async (cut) => {
      const session = await sessionWith([reasoning, call, output]);
      expect((await session.compact({ summary: 'all', ...cut })).status).toBe('done');
      expect(await itemsIn(session)).toEqual([reasoning, call, output]);
    },
  );

  test('are not parted by a compaction that comes before the call does', async () => {
    const session = await sessionWith([reasoning]);
    await session.compact({ summary: 'all', keepTokens: 0 });
    await session.append([call, output], { format });
    expect(await itemsIn(session)).toEqual([reasoning, call, output]);
  });

  test('are not parted by trimming', async () => {
    const session = await sessionWith([reasoning, call, output, reasoning, call, output]);
    expect(await itemsIn(session, { maxTokens: 1 })).toEqual([reasoning, call, output]);
  });

  test.each([
    ['both', [reasoning, call, output], {}, [reasoning, call, output]],
    ['both', [reasoning, call, output], { entries: ['e2'] }, [reasoning, call, output]],
    ['both', [reasoning, call, output], { entries: ['e3'] }, [reasoning, call, output]],
    ['neither', [reasoning, call], {}, []],
    ['neither', [reasoning], {}, []],
  ])('(%#) come with a verbatim merge: %s', async (_, items, fields, expected) => {
    const session = await sessionWith(items);
    await session.fork('target', 'e0');
    await session.merge(['main'], { branch: 'target', strategy: 'verbatim', ...fields });
    expect(await itemsIn(session, { ref: 'target' })).toEqual(expected);
  });
});
