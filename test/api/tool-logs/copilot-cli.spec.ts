import { beforeAll, describe, expect, test } from '@jest/globals';
import { Deployment } from '../../support/deployment.js';
import { answer, question, worksOnceImported } from '../../support/logs/imported-sessions.js';
import { jsonLines } from '../../support/log-lines.js';
import { importInto, rendered } from '../../support/providers/rendering.js';

let api;
beforeAll(async () => ({ api } = await new Deployment().serve()));

const event = (type, data = {}, fields = {}) => ({ type, data, ...fields });
const start = event('session.start', { sessionId: 's1', selectedModel: 'first' });
const prompt = (content, data, fields) => event('user.message', { content, ...data }, fields);
const reply = (content, data, fields) => event('assistant.message', { content, ...data }, fields);
const calling = (...ids) =>
  reply('', { toolRequests: ids.map((id) => ({ toolCallId: id, name: 'bash', arguments: {} })) });
const result = (toolCallId, content, data) =>
  event('tool.execution_complete', { toolCallId, success: true, result: { content }, ...data });
const compacting = event('session.compaction_start');
const compacted = (summaryContent) =>
  event('session.compaction_complete', { success: true, summaryContent });
const summary = (words) => `A summary of our conversation so far:\n\n${words}`;

const fileOf = (events) =>
  jsonLines(
    events.map((one, at) => ({
      id: `event-${at}`,
      parentId: at === 0 ? null : `event-${at - 1}`,
      timestamp: '2026-03-01T09:30:00.000Z',
      ...one,
    })),
  );

async function imported(...events) {
  const session = api.session();
  const { format, report } = await importInto(session, fileOf(events));
  expect(format).toBe('copilot-cli');
  return { session, report };
}

describe('the conversation of a Copilot CLI log', () => {
  test.each([
    [
      'has a prompt as the model was sent it',
      [prompt('hi', { transformedContent: '<now/> hi' }), reply('hello')],
      ['<now/> hi', 'hello'],
    ],
    [
      'follows the order of the file, whatever the parents say',
      [prompt('a'), reply('b'), prompt('c', {}, { parentId: 'event-0' })],
      ['a', 'b', 'c'],
    ],
    [
      'leaves out what only the screen shows',
      [
        prompt('a'),
        event('assistant.reasoning', { content: 'hmm' }),
        reply('draft', {}, { ephemeral: true }),
        event('session.truncation', { messagesRemovedDuringTruncation: 1 }),
        event('system.notification', { content: 'x', kind: { type: 'instruction_discovered' } }),
        reply('b'),
      ],
      ['a', 'b'],
    ],
    [
      "leaves out sub-agents' events, however they are marked",
      [
        prompt('a'),
        calling('task'),
        prompt('inner', {}, { agentId: 'one' }),
        reply('inner', { parentToolCallId: 'task' }),
        { ...compacted('inner'), agentId: 'one' },
        result('task', 'done'),
      ],
      ['a', 'call task', 'done'],
    ],
    [
      'joins the chunks of one reply',
      [
        prompt('a'),
        ...['x', 'y'].map((id) =>
          reply('', { ...calling(id).data, apiCallId: 'r', chunkCount: 2 }),
        ),
        result('x', '1'),
        result('y', '2'),
      ],
      ['a', 'call x', 'call y', '1', '2'],
    ],
    [
      "has notifications, and the user's own commands",
      [
        event('tool.user_requested', { toolCallId: 'u', arguments: { command: 'ls' } }),
        result('u', 'a.txt', { isUserRequested: true }),
        event('system.notification', { content: 'A shell ended.', kind: { type: 'shell' } }),
      ],
      ['I ran: ls', 'Its output:\na.txt', 'A shell ended.'],
    ],
    [
      'names attached files',
      [prompt('a', { attachments: [{ type: 'file', path: '/a.ts' }] })],
      ['a', '<tagged_files>\n* /a.ts\n</tagged_files>'],
    ],
    [
      'keeps what was said while the latest summary was written',
      [
        ...[prompt('a'), compacting, reply('b'), compacted('one')],
        ...[prompt('c'), compacting, reply('d'), prompt('e'), compacted('two'), reply('f')],
      ],
      [summary('two'), 'd', 'e', 'f'],
    ],
    [
      'is unchanged by a compaction that failed',
      [prompt('a'), compacting, event('session.compaction_complete', { success: false })],
      ['a'],
    ],
    [
      'starts afresh when the context is cleared',
      [prompt('a'), reply('b'), event('session.context_cleared'), prompt('c')],
      ['c'],
    ],
  ])('%s', async (_, events, said) => {
    const { session } = await imported(start, ...events);
    expect(await session.said()).toEqual(said);
    expect(String(await session.file())).toBe(fileOf([start, ...events]));
  });

  test('marks a call that failed, and closes one that was aborted', async () => {
    const failure = result('x', 'unsent', { success: false, error: { message: 'Denied.' } });
    const { session } = await imported(
      start,
      prompt('a'),
      calling('x', 'y'),
      failure,
      event('abort'),
    );
    const { messages, repairs } = await rendered(session, 'anthropic');
    expect(messages.at(-1).content[0]).toMatchObject({ tool_use_id: 'x', is_error: true });
    expect(await session.said()).toContain('Denied.');
    expect(repairs.map(({ kind }) => kind)).toEqual(['closed_call']);
  });

  test('has the latest model and system prompt of the main agent as its state', async () => {
    const system = (content, fields) =>
      event('system.message', { role: 'system', content }, fields);
    const { session } = await imported(
      ...[start, system('old'), prompt('a'), system('new'), system('inner', { agentId: 'one' })],
      event('session.model_change', { newModel: 'second' }),
    );
    expect((await session.get('context')).state).toEqual({ model: 'second', system: 'new' });
  });
});

describe('an import of a Copilot CLI log', () => {
  test('takes its title from the first prompt as it was typed', async () => {
    const { session } = await imported(start, prompt('hi', { transformedContent: '<now/> hi' }));
    expect(await session.get('')).toMatchObject({ title: 'hi' });
  });

  test("does not take it for pi's when it starts with an abort", async () => {
    const { session } = await imported(event('abort'), event('abort'), prompt('a'));
    expect(await session.said()).toEqual(['a']);
  });

  test.each([
    [
      prompt('a', { attachments: [{ type: 'blob', mimeType: 'image/png', assetId: 'x' }] }),
      /images/,
    ],
    [compacted('one'), /earlier prompts/],
    [event('skill.context_delivered_ref', { contentId: 'x' }), /skill/],
    [event('session.snapshot_rewind', { upToEventId: 'event-1' }), /rewind/],
    [event('session.import_legacy', { legacySession: {} }), /older format/],
    [event('user.whisper', { content: 'psst' }), /"user.whisper"/],
  ])('says what the context lacks (%#)', async (last, warning) => {
    const { report } = await imported(start, prompt('a'), last);
    expect(report.warnings).toEqual([expect.stringMatching(warning)]);
  });

  test('restores the branch when a rewind has cut the file short', async () => {
    const { session } = await imported(start, prompt('a'), reply('b'), prompt('c'), reply('d'));
    const rewound = fileOf([start, prompt('a'), reply('b'), prompt('e', {}, { id: 'new' })]);
    expect((await importInto(session, rewound)).branch).toBe('main');
    expect(await session.said()).toEqual(['a', 'b', 'e']);
  });
});

const fileAbout = (...topics) =>
  fileOf([
    start,
    ...topics.flatMap((topic) => [
      prompt(question(topic)),
      calling(`call_${topic}`),
      result(`call_${topic}`, 'found'),
      reply(answer(topic)),
    ]),
  ]);

worksOnceImported('copilot-cli', fileAbout, () => api.session());

test('an export links added events into the chain of the log', async () => {
  const { session } = await imported(start, prompt('a'), reply('b'), event('assistant.turn_end'));
  await session.append([{ role: 'user', content: 'c' }], { format: 'anthropic' });
  const events = String(await session.file())
    .trim()
    .split('\n')
    .map(JSON.parse);
  expect(events.at(-1)).toMatchObject({ type: 'user.message', data: { content: 'c' } });
  expect(events.slice(1).map(({ parentId }) => parentId)).toEqual(
    events.slice(0, -1).map(({ id }) => id),
  );
});
