// Anthropic's system messages in the middle of a conversation.

import { beforeAll, expect, test } from '@jest/globals';
import { Deployment } from '../../support/deployment.js';
import { assistant, text, toolResult, toolUse, user } from '../../support/messages.js';
import { importInto, rendered, repairsIn } from '../../support/providers/rendering.js';

let api;
beforeAll(async () => ({ api } = await new Deployment().serve()));

const hi = user('Hi.');
const system = (content, more) => ({ role: 'system', content, ...more });
const tool = (name) => ({ name, input_schema: { type: 'object' } });
const removal = (name) => ({ type: 'tool_removal', tool: { type: 'tool_reference', name } });
const addition = (definition) => ({
  type: 'tool_addition',
  tool: { type: 'tool_definition', definition },
});
const effort = { role: 'system', output_config: { effort: 'low' } };
const forOneTurn = (words) => system(words, { clear_at: 'next_user_message' });
const thought = assistant([{ type: 'thinking', thinking: 'So.', signature: 's' }, text('Yes.')]);
const order = system([text('Never deploy.'), removal('deploy')]);

/** The state is e1, so the first message is e2. */
async function sessionWith(messages, state) {
  const session = api.session();
  await session.call('PUT', 'state', { state: { tools: [tool('deploy')], ...state } });
  await session.append(messages, { format: 'anthropic' });
  return session;
}

const contextOf = async (provider, messages, state) =>
  rendered(await sessionWith(messages, state), provider);

test.each([
  ['after a prompt', [hi, thought, hi, order, thought, hi]],
  ['after results, at the end', [hi, toolUse('a'), toolResult('a'), system('Be brief.')]],
  ['in a row', [hi, order, effort, forOneTurn('Hurry.'), thought, hi]],
  ['with only an effort, anywhere', [effort, hi, thought, system([], effort), hi, thought, hi]],
  [
    'about a tool that one of them defined',
    [hi, system([addition(tool('new'))]), thought, hi, system([removal('new')])],
  ],
])('%s, they come back unchanged with the thinking', async (_, messages) => {
  const context = await contextOf('anthropic', messages);
  expect([context.messages, context.repairs]).toEqual([messages, []]);
});

test('a misplaced one gives its text to the user, keeps its effort, and changes its tools later', async () => {
  const context = await contextOf('anthropic', [
    hi,
    thought,
    { ...order, ...effort },
    hi,
    thought,
    hi,
  ]);
  expect(context.messages).toEqual([
    hi,
    thought,
    system([], effort),
    user([text('Never deploy.'), text('Hi.')]),
    system([removal('deploy')]),
    assistant([text('Yes.')]),
    hi,
  ]);
  expect(repairsIn(context)).toEqual(['moved_system e4', 'dropped_reasoning e6']);
});

test('one between a call and its result goes after the result', async () => {
  const { messages } = await contextOf('anthropic', [hi, toolUse('a'), order, toolResult('a')]);
  expect(messages).toEqual([hi, toolUse('a'), toolResult('a'), order]);
});

test('a change to an unknown tool is left out, and a defined tool gets a valid schema', async () => {
  const union = { name: 'new', input_schema: { type: 'object', anyOf: [{ required: ['a'] }] } };
  const context = await contextOf('anthropic', [
    hi,
    system([removal('gone'), addition(union)]),
    thought,
    hi,
  ]);
  expect(context.messages[1].content).toMatchObject([addition(tool('new'))]);
  expect(repairsIn(context)).toEqual(['changed_tool', 'dropped_block e3', 'dropped_reasoning e4']);
});

test.each([
  ['claude-sonnet-4-20250514', 'user'],
  ['us.anthropic.claude-haiku-4-5-20251001-v1:0', 'user'],
  ['claude-opus-4-8', 'system'],
])('for the model %s, the role is %s', async (model, role) => {
  const { messages } = await contextOf('anthropic', [hi, system('Be brief.')], { model });
  expect(messages.at(-1).role).toBe(role);
});

test('OpenAI gets their text, and the tools as they have left them', async () => {
  const messages = [
    hi,
    forOneTurn('Old.'),
    thought,
    hi,
    order,
    system([addition(tool('new'))]),
    effort,
    forOneTurn('New.'),
  ];
  const context = await contextOf('openai-chat', messages);
  expect(context.messages).toEqual([
    hi,
    assistant('Yes.'),
    hi,
    system('Never deploy.'),
    system('New.'),
  ]);
  expect(context.tools.map((one) => one.function.name)).toEqual(['new']);
});

test("Claude Code's log, which has no such role, gets their text as the user's", async () => {
  const session = await sessionWith([hi, order, effort, thought]);
  const file = String(await session.file({ format: 'claude-code' }));
  const lines = file
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));
  expect(lines.map(({ message }) => [message.role, message.content])).toEqual([
    ['user', [text('Hi.'), text('Never deploy.')]],
    ['assistant', [text('Yes.')]],
  ]);
});

test.each([[effort], [order]])("a file with %j is known to be Anthropic's", async (message) => {
  const { format } = await importInto(api.session(), JSON.stringify([hi, message]));
  expect(format).toBe('anthropic');
});
