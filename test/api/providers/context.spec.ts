import { beforeAll, describe, expect, test } from '@jest/globals';
import { Deployment } from '../../support/deployment.js';
import {
  assistant,
  call,
  calls,
  imageBlock,
  imagePart,
  PNG,
  range,
  result,
  text,
  toolResult,
  toolUse,
  turns,
  user,
} from '../../support/messages.js';
import { rendered, repairsIn, TARGETS } from '../../support/providers/rendering.js';

let api;
beforeAll(async () => ({ api } = await new Deployment().serve()));

const hi = user('Hi.');
const system = (content) => ({ role: 'system', content });
const unfinished = expect.stringContaining('did not finish');
const BIG = '9223372036854775807';

async function sessionWith(format, messages, state) {
  const session = api.session();
  if (state) await session.call('PUT', 'state', { state });
  await session.append(messages, { format });
  return session;
}

const convert = async (format, provider, messages, state) =>
  rendered(await sessionWith(format, messages, state), provider);

const textFor = async (session, provider) =>
  (await session.send('GET', `context?for=${provider}`)).text;

describe('a context that is valid', () => {
  test.each([
    [
      'anthropic',
      `[ {"input_schema": {"type":"object","maximum":${BIG}}, "name":"a"}, {"type":"bash_20250124","name":"bash"} ]`,
      [
        '{ "content" : "caf\\u00e9 \\ud83d\\ude00", "role":"user" }',
        `{"role":"user","content":[ {"text":"b","type":"text","cache_control":{"type":"ephemeral"}}, ${JSON.stringify(imageBlock())} ]}`,
        `{"role":"assistant","content":[{"signature":"s","thinking":"","type":"thinking"},\n{"input": {"2":1.0, "1":${BIG}},"name":"a","id":"x","type":"tool_use"}]}`,
        '{"role":"user","content":[{"type":"tool_result", "tool_use_id":"x"}, {"type":"text","text":"c"}]}',
      ],
    ],
    [
      'openai-chat',
      `[{"function": {"strict":true, "name":"a","parameters":{"type":"object","maximum":${BIG}}},"type":"function"}]`,
      [
        '{ "content":"Be brief.", "role":"developer" }',
        '{"role":"user","name":"ann","content":[ {"image_url":{"detail":"low","url":"https://example.com/a.png"},"type":"image_url"} ]}',
        ...range(2).flatMap(() => [
          `{"tool_calls":[ {"function":{"arguments":"{\\"n\\": ${BIG}","name":"a"},"type":"function","id":"a.0"} ],"role":"assistant","refusal":null,"reasoning_content":"hm"}`,
          '{"content":"", "name":"a", "tool_call_id":"a.0","role":"tool"}',
        ]),
      ],
    ],
  ])('in %s comes back byte for byte', async (format, tools, texts) => {
    const session = api.session();
    await session.call('PUT', 'state', `{"state":{"tools":${tools}}}`);
    await session.appendTexts(texts, { format });
    const context = await rendered(session, format);
    expect(context.repairs).toEqual([]);
    expect(context.tools).toEqual(JSON.parse(tools));
    expect(await textFor(session, format)).toContain(`"messages":[${texts.join(',')}]`);
  });

  test.each(TARGETS)('and empty gives %s nothing', async (provider) => {
    const session = api.session();
    await session.call('PUT', 'state', { state: { system: ' ', tools: [] } });
    const { system, tools, messages, repairs } = await rendered(session, provider);
    expect({ system, tools, messages, repairs }).toEqual({ messages: [], repairs: [] });
  });
});

describe('conversion', () => {
  const schema = { type: 'object', properties: { command: { type: 'string' } } };
  const shapes = {
    anthropic: {
      system: 'Be brief.',
      tools: [{ name: 'bash', description: 'Runs.', input_schema: schema }],
      messages: [
        user([
          text('Look.'),
          imageBlock(),
          { type: 'image', source: { type: 'url', url: 'https://example.com/a.png' } },
        ]),
        assistant([text('On it.'), ...toolUse('a').content, ...toolUse('b').content]),
        user([...toolResult('b').content, ...toolResult('a').content]),
      ],
    },
    'openai-chat': {
      tools: [
        { type: 'function', function: { name: 'bash', description: 'Runs.', parameters: schema } },
      ],
      messages: [
        system('Be brief.'),
        user([text('Look.'), imagePart(), imagePart('https://example.com/a.png')]),
        { ...calls('a', 'b'), content: 'On it.' },
        result('b'),
        result('a'),
      ],
    },
  };

  test.each([TARGETS, TARGETS.toReversed()])('from %s to %s loses nothing', async (from, to) => {
    const { messages, ...state } = shapes[from];
    const context = await convert(from, to, messages, state);
    expect({ system: context.system, tools: context.tools, messages: context.messages }).toEqual(
      shapes[to],
    );
    expect(context.repairs).toEqual([]);
  });

  const input = `{"n":${BIG}}`;
  const use = `{"type":"tool_use","id":"a","name":"f","input":${input}}`;
  test.each([
    ['anthropic', `{"role":"assistant","content":[${use}]}`],
    ['claude-code', `{"type":"assistant","message":{"role":"assistant","content":[${use}]}}`],
    [
      'pi',
      `{"type":"message","message":{"role":"assistant","content":[{"type":"toolCall","id":"a","name":"f","arguments":${input}}]}}`,
    ],
    ['openai-chat', JSON.stringify(call('a', 'f', { n: 0 })).replace(':0', `:${BIG}`)],
    [
      'openai-responses',
      JSON.stringify({ type: 'function_call', call_id: 'a', name: 'f', arguments: input }),
    ],
  ])('from %s keeps every digit of an input and a schema', async (format, reply) => {
    const session = api.session();
    const tool = `{"name":"f","inputSchema":{"maximum":${BIG}}}`;
    await session.call('PUT', 'state', `{"state":{"tools":[${tool}]}}`);
    await session.appendTexts([reply], { format });
    expect(await textFor(session, 'anthropic')).toContain(`"input":${input}`);
    expect(await textFor(session, 'openai-chat')).toContain(JSON.stringify(input));
    for (const provider of TARGETS)
      expect(await textFor(session, provider)).toContain(`{"maximum":${BIG},"type":"object"}`);
  });

  test.each(TARGETS)('for %s says a system prompt once, though it is stored twice', async (to) => {
    const state = { system: 'Be brief.' };
    const context = await convert('openai-chat', to, [system('Be brief.'), hi], state);
    expect(JSON.stringify([context.system, context.messages]).match(/Be brief/g)).toHaveLength(1);
  });

  test.each(TARGETS)('for %s reads a system prompt that is a list of messages', async (to) => {
    const state = { system: ['One.', system([text('Two.')])] };
    const context = await convert('openai-chat', to, [hi], state);
    expect(JSON.stringify([context.system, context.messages])).toMatch(/One.*Two/);
  });
});

describe.each(TARGETS)('for %s', (provider) => {
  const piReply = (content, stopReason) => ({
    type: 'message',
    message: { role: 'assistant', content, stopReason },
  });
  const piCall = { type: 'toolCall', id: 'a', name: 'bash', arguments: {} };
  const piPrompt = { type: 'message', message: hi };
  const piResult = {
    type: 'message',
    message: { role: 'toolResult', toolCallId: 'a', content: 'ok' },
  };
  const item = { type: 'function_call', call_id: 'a', name: 'bash', arguments: '{}' };

  test.each([
    ['closed_call e2', 'openai-chat', [hi, calls('a', 'b'), result('b')], /"ok".*not finish/],
    ['closed_call e2', 'anthropic', [hi, toolUse('a'), assistant('Oh.')], /not finish.*Oh/],
    ['closed_call e2', 'openai-responses', [hi, item, assistant('Oh.')], /not finish.*Oh/],
    ['dropped_result e2', 'openai-chat', [hi, result('a', 'stray')], /^(?!.*stray)/],
    ['dropped_result e4', 'anthropic', [hi, toolUse('a'), toolResult('a'), toolResult('a')], /ok/],
    ['moved_result e4', 'openai-chat', [hi, calls('a'), user('Well?'), result('a')], /ok.*Well/],
    ['changed_call e2', 'openai-chat', [hi, calls('a', 'a'), result('a'), result('a')], /a_2/],
    ['changed_call e2', 'openai-chat', [hi, call('a', 'my.tool', {}), result('a')], /my_tool/],
    ['dropped_empty e2', 'openai-chat', [hi, assistant(null), user('Well?')], /^(?!.*assistant)/],
    ['dropped_empty e2', 'anthropic', [hi, assistant([text(' ')])], /^(?!.*assistant)/],
    ['dropped_aborted e2', 'pi', [piPrompt, piReply([text('Half')], 'error')], /^(?!.*Half)/],
    ['dropped_aborted e2', 'pi', [piPrompt, piReply([piCall], 'aborted')], /^(?!.*bash)/],
    [[], 'pi', [piPrompt, piReply([piCall], 'aborted'), piResult], /bash.*ok/],
    ['dropped_block e2', 'openai-responses', [hi, { type: 'web_search_call' }], /^(?!.*search)/],
    ['dropped_reasoning e2', 'openai-responses', [hi, { type: 'reasoning' }], /^(?!.*assistant)/],
    ['fixed_text e1', 'anthropic', [user('\ud83d \\ud83d 😀')], /� \\\\ud83d 😀/],
  ])('(%#) %s in %s', async (repair, format, messages, pattern) => {
    const session = await sessionWith(format, messages);
    const context = await rendered(session, provider);
    expect(repairsIn(context)).toEqual([repair].flat());
    expect(JSON.stringify(context.messages)).toMatch(pattern);
    expect(await session.get('context')).toMatchObject({ messages, repairs: [] });
  });

  test('half a surrogate pair is replaced in the input of a call, and in the state', async () => {
    const cutOff = { ...item, arguments: '{"a":"\ud83d"}' };
    const context = await convert('openai-responses', provider, [hi, cutOff], { system: '\udc00' });
    expect(repairsIn(context)).toEqual(['fixed_text', 'closed_call e3', 'fixed_text e3']);
  });

  test.each([
    ['anthropic', (type, data = PNG) => imageBlock(data, type)],
    ['openai-chat', (type, data = PNG) => imagePart(`data:${type};base64,${data}`)],
  ])('an image in %s gets its true type, or is named if none takes it', async (format, image) => {
    const content = [image('image/jpg'), image('image/bmp', 'Qk0eAAAA')];
    const context = await convert(format, provider, [user(content)]);
    const kept = provider === 'anthropic' ? imageBlock() : imagePart();
    expect(context.messages).toEqual([user([kept, text('[image left out]')])]);
    expect(repairsIn(context)).toContain('dropped_block e1');
  });

  test.each([
    ['anthropic', (name) => ({ name, input_schema: {} })],
    ['openai-chat', (name) => ({ type: 'function', function: { name, parameters: {} } })],
  ])('tools in the shape of %s get the names that their calls get', async (_, tool) => {
    const tools = [tool('my.tool'), tool('my.tool'), { type: 'file_search' }];
    const context = await convert('openai-chat', provider, [hi], { tools });
    expect(context.tools.map((one) => (one.function ?? one).name)).toEqual(['my_tool']);
    expect(repairsIn(context).sort()).toEqual(['changed_tool', 'dropped_tool']);
  });

  test('a call that awaits approval is shown as not finished once the user has gone on', async () => {
    const session = await sessionWith('openai-chat', [hi, calls('a')]);
    await session.append([user('Something else.')]);
    const { messages } = await rendered(session, provider);
    expect(JSON.stringify(messages)).toMatch(/run a.*did not finish.*Something else/);
  });

  test('an unanswered call is there once, closed, after two compactions', async () => {
    const session = await sessionWith('openai-chat', [...turns(3), calls('a')]);
    await session.compact({ summary: 'first', keepFrom: 'e3' });
    await session.compact({ summary: 'second', keepFrom: 'e4' });
    await session.append([hi]);
    const sent = JSON.stringify((await rendered(session, provider)).messages);
    expect(sent.match(/run a|did not finish/g)).toEqual(['run a', 'did not finish']);
  });

  test('a fork has the results that a log hangs under each of its parallel calls', async () => {
    const line = (uuid, parentUuid, message) => ({ type: message.role, uuid, parentUuid, message });
    const session = await sessionWith('claude-code', [
      line('1', null, hi),
      line('2', '1', { ...toolUse('a'), id: 'reply' }),
      line('3', '2', { ...toolUse('b'), id: 'reply' }),
      line('4', '3', toolResult('b', { content: 'B' })),
      line('5', '2', toolResult('a', { content: 'A' })),
      line('6', '5', assistant('Done.')),
    ]);
    await session.fork('twin');
    const context = await rendered(session, provider, { ref: 'twin' });
    expect(JSON.stringify(context.messages)).toMatch(/run a.*run b.*"B".*"A".*Done/);
    expect(context.repairs).toEqual([]);
  });
});

describe('only Anthropic', () => {
  const marked = (ttl) => user([{ ...text('a'), cache_control: { type: 'ephemeral', ttl } }]);
  const search = { type: 'server_tool_use', id: 's', name: 'web_search', input: {} };
  const found = { type: 'web_search_tool_result', tool_use_id: 's', content: [] };
  const compaction = (content) => assistant([{ type: 'compaction', content }, text('On.')]);
  const failed = (content) => [hi, toolUse('a'), toolResult('a', { is_error: true, content })];
  const twice = [toolUse('a'), toolResult('a'), toolUse('a'), toolResult('a')];

  test.each([
    ['added_opening e1', [assistant('Hello.')], /user.*Hello/],
    ['moved_system e2', [hi, system('Be brief.'), hi], /Hi.*Be brief/],
    ['changed_call e4', [hi, ...twice], /"a".*"a".*"a_2".*"a_2"/],
    ['changed_call e2', [hi, toolUse('a|b'), toolResult('a|b')], /"a_b".*"a_b"/],
    ['dropped_fields e2', [hi, { ...assistant('Yes.'), usage: {} }], /Yes/],
    ['dropped_fields e2', [hi, assistant([{ ...text('Yes.'), parsed_output: null }])], /Yes/],
    ['dropped_cache_markers', range(5).map(() => marked()), /^(?!.*cache_control)/],
    ['dropped_cache_markers', [marked(), marked('1h')], /^(?!.*cache_control)/],
    [[], [marked('1h'), marked(), marked(), marked()], /cache_control/],
    ['dropped_empty e3', failed(''), /no output/],
    ['changed_content e3', failed([imageBlock()]), /failed.*iVBOR/],
    ['changed_content e3', [hi, toolUse('a'), toolResult('a', { content: null })], /tool_result/],
    ['dropped_block e2', [hi, compaction('old'), hi, compaction('new')], /^(?!.*old).*new/],
    ['dropped_block e2', [hi, assistant([text('Wait.'), search]), hi], /Wait/],
    ['dropped_block e2', [hi, assistant([found, text('Yes.')])], /Yes/],
    [['dropped_block e1', 'moved_system e1'], [system([text('Be brief.'), found]), hi], /Hi/],
    [[], [hi, assistant([search, ...toolUse('a').content]), toolResult('a')], /server_tool_use/],
    [[], [hi, assistant([search]), assistant([found, text('Yes.')]), hi], /server_tool_use/],
  ])('(%#) needs %s', async (repair, messages, pattern) => {
    const context = await convert('anthropic', 'anthropic', messages);
    expect(repairsIn(context).sort()).toEqual([repair].flat());
    expect(JSON.stringify(context.messages)).toMatch(pattern);
  });

  test('needs the calls of one turn in one message, and their results in the next', async () => {
    const batch = [toolUse('a'), toolUse('b'), toolResult('a'), toolResult('b')];
    const context = await convert('anthropic', 'anthropic', [hi, ...batch]);
    expect(context.entries).toEqual(['e1', 'e2', 'e4']);
    expect(repairsIn(context)).toEqual(['joined_messages e3', 'joined_messages e5']);
  });

  test('needs an input to be an object', async () => {
    const context = await convert('openai-chat', 'anthropic', [hi, call('a', 'f', [1])]);
    expect(context.messages.slice(1)).toMatchObject([
      { content: [{ input: { input: '[1]' } }] },
      { content: [{ content: unfinished, is_error: true }] },
    ]);
  });
});

describe('only OpenAI', () => {
  const [plainCall] = calls('a').tool_calls;

  test("a call keeps a compatible server's signature", async () => {
    const signed = { ...plainCall, extra_content: { google: { thought_signature: 's' } } };
    const session = api.session();
    await session.append([{ ...calls('a'), tool_calls: [signed] }, result('a')]);
    const { messages, repairs } = await session.get('context', { for: 'openai-chat' });
    expect([messages[0].tool_calls, repairs]).toEqual([[signed], []]);
  });

  test.each([
    ['dropped_fields e1', [{ ...hi, agent: 'main' }], [hi]],
    ['dropped_fields e1', [{ ...hi, name: 'Ann Lee' }], [hi]],
    ['dropped_fields e1', [{ ...assistant('Yes.'), tool_calls: [] }], [assistant('Yes.')]],
    ...[{ index: 0 }, { function: { ...plainCall.function, parsed_arguments: null } }].map(
      (more) => [
        'dropped_fields e1',
        [{ ...calls('a'), tool_calls: [{ ...plainCall, ...more }] }, result('a')],
        [calls('a'), result('a')],
      ],
    ),
    ['changed_content e2', [calls('a'), result('a', null)], [calls('a'), result('a', '')]],
    [
      'changed_content e1',
      [user([{ type: 'image_url', image_url: 'https://example.com/a.png' }])],
      [user([imagePart('https://example.com/a.png')])],
    ],
  ])('(%#) needs %s', async (repair, messages, expected) => {
    const context = await convert('openai-chat', 'openai-chat', messages);
    expect(repairsIn(context)).toEqual([repair]);
    expect(context.messages).toEqual(expected);
  });

  test('needs long ids to be shortened, and still to differ', async () => {
    const ids = ['a', 'b'].map((end) => 'x'.repeat(50) + end);
    const messages = [calls(...ids), result(ids[1], 'B'), result(ids[0], 'A')];
    const [reply, ...results] = (await convert('openai-chat', 'openai-chat', messages)).messages;
    const [a, b] = reply.tool_calls;
    expect(results).toEqual([result(b.id, 'B'), result(a.id, 'A')]);
  });

  test("needs a result's image to follow the last result", async () => {
    const answers = [toolResult('a', { content: [imageBlock()] }), toolResult('b')];
    const messages = [hi, toolUse('a'), toolUse('b'), ...answers];
    const context = await convert('anthropic', 'openai-chat', messages);
    expect(context.messages.slice(-2)).toEqual([result('b'), user([imagePart()])]);
    expect(repairsIn(context)).toEqual(['moved_media e4']);
  });
});

describe('maxTokens', () => {
  const padded = (mark) => `${mark}${' pad'.repeat(100)}`;
  const exchange = (id) => [calls(id), result(id, padded(id))];
  const messages = [
    system('Be brief.'),
    ...[user(padded('first')), ...exchange('a'), assistant(padded('done'))],
    ...[user(padded('second')), ...exchange('b'), ...exchange('c'), ...exchange('d')],
  ];

  test('drops whole turns, then the oldest exchanges of the last, and nothing that is stored', async () => {
    const session = await sessionWith('openai-chat', messages);
    const seen = new Set();
    for (let maxTokens = (await session.get('context')).tokens; maxTokens > 0; maxTokens -= 20) {
      const { entries, tokens, repairs } = await session.get('context', { maxTokens });
      seen.add(`${entries.join(' ')}: ${repairsIn({ repairs })}`);
      if (entries.length > 4) expect(tokens).toBeLessThanOrEqual(maxTokens);
      expect((await rendered(session, 'openai-chat', { maxTokens })).entries).toEqual(entries);
      expect((await rendered(session, 'anthropic', { maxTokens })).repairs).toEqual(repairs);
    }
    expect([...seen]).toEqual([
      'e1 e2 e3 e4 e5 e6 e7 e8 e9 e10 e11 e12: ',
      'e1 e6 e7 e8 e9 e10 e11 e12: trimmed e2',
      'e1 e6 e9 e10 e11 e12: trimmed e2',
      'e1 e6 e11 e12: trimmed e2',
    ]);
    expect((await session.get('context')).messages).toEqual(messages);
  });

  test.each(['for=gemini', 'maxTokens=-1', 'maxTokens=many', 'for=anthropic&since=1'])(
    '%s is refused',
    async (query) => {
      const session = await sessionWith('openai-chat', [hi]);
      expect((await session.refusal('GET', `context?${query}`)).code).toBe('invalid_request');
    },
  );
});

test.each([
  [
    'openai-chat',
    '{"role":"assistant","tool_calls":[{"id":"a","function":{"name":"f","arguments":INPUT}}]}',
  ],
  ['openai-responses', '{"type":"shell_call","call_id":"a","action":INPUT}'],
  [
    'codex',
    '{"type":"response_item","payload":{"type":"local_shell_call","call_id":"a","action":INPUT}}',
  ],
])('an input that %s holds as an object keeps every digit', async (format, message) => {
  const session = api.session();
  await session.appendTexts([message.replace('INPUT', '{"id":653247040368672769}')], { format });
  for (const provider of TARGETS)
    expect((await session.send('GET', `context?for=${provider}`)).text).toContain(
      '653247040368672769',
    );
});
