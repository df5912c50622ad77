import { expect, test } from '@jest/globals';
import fc from 'fast-check';
import { Deployment } from '../../support/deployment.js';
import {
  assistant,
  calls,
  imageBlock,
  imagePart,
  PNG,
  result,
  text,
  toolResult,
  toolUse,
  user,
} from '../../support/messages.js';
import { anyBranch, MOVES, numbers, pick } from '../../support/random/random-history.js';
import { rendered, requestFrom, TARGETS } from '../../support/providers/rendering.js';
import { signatureRefusal, thinkingAfter } from '../../support/providers/signing-model.js';

// Few, so that calls and results meet by chance, and so that ids repeat.
const IDS = ['a', 'a', 'b', 'a_2', `call.${'x'.repeat(50)}|1`];
const WORDS = ['Yes.', 'Yes.', 'pad '.repeat(30), '', ' \n', 'cut \ud83d'];
const system = (content) => ({ role: 'system', content });

const blockMessages = (id, words) => [
  user(words),
  user([{ ...text(words), cache_control: { type: 'ephemeral' } }, imageBlock()]),
  assistant([text(words)]),
  assistant([{ type: 'thinking', thinking: words, signature: '' }]),
  assistant([]),
  toolUse(id),
  toolResult(id, { content: words, is_error: true }),
  toolResult(id, { content: [text(words), imageBlock()] }),
  user([text(words), ...toolResult(id).content]),
];

const items = (id, words) => [
  user([{ type: 'input_image', image_url: `data:image/png;base64,${PNG}` }]),
  { role: 'developer', content: words },
  assistant([{ type: 'output_text', text: words }]),
  { type: 'reasoning', summary: [], encrypted_content: 'x' },
  { type: 'web_search_call' },
  { type: 'function_call', call_id: id, name: 'my.tool', arguments: words },
  { type: 'custom_tool_call', call_id: id, name: 'patch', input: words },
  { type: 'function_call_output', call_id: id, output: words },
];

const MESSAGES = {
  'openai-chat': (id, words) => [
    system(words),
    user(words),
    user([text(words), imagePart()]),
    { ...assistant(words), tool_calls: [] },
    assistant(null),
    calls(id),
    calls(id, 'a'),
    result(id, words),
    result(id, [imagePart()]),
  ],
  anthropic: (id, words) => [
    ...blockMessages(id, words),
    system(words),
    { ...system(words), clear_at: 'next_user_message' },
    system([{ type: 'tool_removal', tool: { type: 'tool_reference', name: 'a' } }]),
    { role: 'system', output_config: { effort: 'low' } },
    toolResult(id, { content: words, status: 'running' }),
    toolResult(id, { content: words, status: 'failed' }),
  ],
  cline: (id, words) => [
    ...blockMessages(id, words),
    assistant([text(`${words}<read_file><path>a</path></read_file>`)]),
    assistant([{ type: 'tool_use', id, name: 'attempt_completion', input: { result: words } }]),
    user([text(`[bash] Result:\n${words}`), text('<environment_details>')]),
    { ...user(words), isSummary: true },
  ],
  'openai-responses': items,
  'claude-code': (id, words) => [
    ...blockMessages(id, words).map((message) => ({
      type: message.role,
      message: { ...message, id },
    })),
    { type: 'assistant', message: assistant(words), isApiErrorMessage: true },
    { type: 'progress' },
  ],
  pi: (id, words) =>
    [
      user(words),
      { ...assistant([text(words)]), stopReason: 'error' },
      ...['toolUse', 'aborted'].map((stopReason) => ({
        ...assistant([{ type: 'toolCall', id, name: 'bash', arguments: { words } }]),
        stopReason,
      })),
      { role: 'toolResult', toolCallId: id, content: [text(words)], isError: true },
      { role: 'bashExecution', command: 'ls', output: words },
    ].map((message) => ({ type: 'message', message })),
  codex: (id, words) => [
    ...items(id, words).map((payload) => ({ type: 'response_item', payload })),
    { type: 'event_msg', payload: { type: 'user_message', message: words } },
    { type: 'event_msg', payload: { type: 'thread_rolled_back', num_turns: 1 } },
    { type: 'compacted', payload: { message: words } },
  ],
};

const tools = [
  ...['a', 'bash'].map((name) => ({ name, input_schema: { type: 'object' } })),
  { type: 'wait_20261101', name: 'wait' },
];
const STATES = [
  ...['Be brief.', [text('Be brief.')], 'Yes.', null].map((prompt) => ({ system: prompt })),
  ...[tools, tools.toReversed(), tools.slice(1), null].map((listed) => ({ tools: listed })),
  { model: 'other' },
];

/** Gives the step that appends the reply, so that others can come between. */
async function think(session, branch, [ending, id]) {
  const context = await rendered(session, 'anthropic', { ref: branch });
  const request = requestFrom(context);
  const blocks = pick([[text('Yes.')], toolUse(pick(IDS, id)).content], ending);
  const messages = [
    ...request.messages.slice(context.messages.length),
    assistant([thinkingAfter(request), ...blocks]),
  ];
  return () => session.append(messages, { branch, format: 'anthropic', seen: context.version });
}

const CHANGES = {
  ...MOVES,
  state: (session, branch, [at]) =>
    session.call('PATCH', 'state', { branch, state: pick(STATES, at) }),
  async append(session, branch, [kind, id, words]) {
    const format = pick(Object.keys(MESSAGES), kind);
    const choices = MESSAGES[format](pick(IDS, id), pick(WORDS, words));
    const messages = [id, words].map((number) => pick(choices, Math.floor(number / 30)));
    await session.append(messages.slice(Math.floor(kind / 30) % 2), { branch, format });
  },
  async answer(session, branch) {
    const { openToolCalls } = await session.get('context', { ref: branch });
    const messages = [...openToolCalls.map(({ id }) => result(id)), user('Next.')];
    await session.append(messages, { branch, format: 'openai-chat' });
  },
};

const KINDS = [...Object.keys(CHANGES), ...Array(6).fill('append')];
const steps = fc.array(
  fc.record({
    kind: fc.constantFrom(...KINDS),
    model: fc.constantFrom('is idle', 'replies', 'replies without having seen it'),
    branch: fc.nat(20),
    maxTokens: fc.integer({ min: 1, max: 300 }),
    numbers: fc.noBias(numbers),
  }),
  { maxLength: 30, size: 'max' },
);

test('after any history, each provider accepts its context, and each signature in it holds', async () => {
  const { api } = await new Deployment().serve();
  let signatures = 0;

  const holds = fc.asyncProperty(steps, async (sequence) => {
    const session = api.session();
    await session.call('PUT', '', {});
    for (const step of sequence) {
      const ref = await anyBranch(session, step.branch);
      const late = step.model.includes('without') && (await think(session, ref, step.numbers));
      await CHANGES[step.kind](session, ref, step.numbers);
      if (step.model !== 'is idle') await (late || (await think(session, ref, step.numbers)))();

      for (const query of [{ ref }, { ref, maxTokens: step.maxTokens }]) {
        const [context] = await Promise.all(TARGETS.map((to) => rendered(session, to, query)));
        expect(signatureRefusal(context)).toBeUndefined();
        signatures += JSON.stringify(context.messages).split('"signature"').length - 1;
      }
    }
    for (const to of TARGETS)
      expect(await rendered(session, to)).toEqual(await rendered(session, to));
  });
  const { ANABRANCH_TEST_SEED: seed = 1, ANABRANCH_TEST_RUNS: runs = 12 } = process.env;
  await fc.assert(holds, { seed: Number(seed), numRuns: Number(runs) });
  expect(signatures).toBeGreaterThan(Number(runs));
});
