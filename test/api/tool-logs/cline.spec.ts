import { beforeAll, describe, expect, test } from '@jest/globals';
import { Deployment } from '../../support/deployment.js';
import { assistant, imageBlock, PNG, text, toolResult, user } from '../../support/messages.js';
import { importInto, rendered, TARGETS } from '../../support/providers/rendering.js';

let api;
beforeAll(async () => ({ api } = await new Deployment().serve()));

const details = (inside = '# Current Mode\nACT') =>
  text(`<environment_details>\n${inside}\n</environment_details>`);
const prompt = (...blocks) =>
  user([...blocks.map((one) => (one.type ? one : text(one))), details()]);
const task = prompt('<task>\nTidy the shed\n</task>');
const use = (id, name, input) => ({ type: 'tool_use', id, name, input });
const read = (id, path) => use(id, 'read_file', { path });
const says = (words) => assistant([text(words)]);
const xmlRun = says(
  'I will run it.\n\n<execute_command>\n<command>make shed</command>\n</execute_command>\n',
);
const xmlDone = says(
  '<attempt_completion>\n<result>The shed is tidy.</result>\n</attempt_completion>',
);
const RAN = "[execute_command for 'make shed'] Result:";
const BROKE = 'The tool execution failed with the following error:\n<error>\nno rake\n</error>';

async function imported(document, query) {
  const session = api.session();
  const { format, report } = await importInto(session, JSON.stringify(document), query);
  return { session, format, warnings: report.warnings ?? [] };
}

const sent = async (session, provider = 'openai-chat') =>
  JSON.stringify((await rendered(session, provider)).messages);

async function resultsShown(session) {
  const { items } = await session.get('transcript');
  const parts = items.flatMap(({ messages }) => messages.flatMap((message) => message.parts));
  return parts
    .filter(({ type }) => type === 'result')
    .map(({ call, failed }) => [call?.gist, failed]);
}

describe('results that are text', () => {
  const mixed = [
    task,
    assistant([
      read('a', 'a.txt'),
      use('b', 'list_files', { path: 'b' }),
      read('c', 'c.txt'),
      read('d', 'd.txt'),
    ]),
    prompt(
      "[list_files for 'b'] Result:\nB",
      "[read_file for 'c.txt'] Result:",
      'C',
      imageBlock(),
      'Tool [read_file] was not executed because a tool has already been used in this message.',
      ...toolResult('a', { content: 'A' }).content,
    ),
  ];

  test('answer the oldest call of their tool that no id has claimed', async () => {
    const { session, format } = await imported(mixed);
    expect(format).toBe('cline');
    const { messages, openToolCalls } = await rendered(session, 'openai-chat');
    const answers = messages.filter(({ role }) => role === 'tool');
    expect(Object.fromEntries(answers.map((one) => [one.tool_call_id, one.content]))).toEqual({
      a: 'A',
      b: "[list_files for 'b'] Result:\nB",
      c: "[read_file for 'c.txt'] Result:\n\nC\n\n[image in the next user message]",
      d: expect.stringContaining('was not executed'),
    });
    expect(openToolCalls).toEqual([]);
    expect(await sent(session, 'anthropic')).toMatch(
      /^(?!.*never have been run).*environment_details/,
    );
    expect(await resultsShown(session)).toEqual([
      ['b', false],
      ['c.txt', false],
      ['d.txt', true],
      ['a.txt', false],
    ]);
  });

  test('leave open a call that they do not answer', async () => {
    const { session } = await imported([
      ...mixed.slice(0, 2),
      prompt("[list_files for 'b'] Result:\nB"),
    ]);
    expect((await session.get('context')).openToolCalls.map(({ id }) => id)).toEqual([
      'a',
      'c',
      'd',
    ]);
  });

  test.each([
    [BROKE, true],
    ['The user denied this operation.', true],
    ['{"status":"error","message":"The tool execution failed"}', true],
    ["Command executed in terminal within working directory '/x'. Exit code: 2\nOutput:", true],
    ['Command executed.\nOutput:\nThe tool execution failed', false],
  ])('%j is a failure: %s', async (output, failed) => {
    const { session } = await imported([task, xmlRun, prompt(`${RAN}\n${output}`)]);
    expect(await resultsShown(session)).toEqual([['make shed', failed]]);
  });

  test('need no header if they have a screenshot', async () => {
    const browse = assistant([use('a', 'browser_action', { action: 'launch' })]);
    const { session } = await imported([
      task,
      browse,
      prompt('The browser is open.', imageBlock()),
    ]);
    expect(await resultsShown(session)).toEqual([['launch', false]]);
  });

  test.each([
    ['native', assistant([use('a', 'execute_command', { command: 'make shed' })])],
    ['XML', xmlRun],
  ])('go with their %s call in a verbatim merge', async (_, call) => {
    const { session } = await imported([task, says('Ready.')]);
    await session.fork('side');
    const exchange = [prompt('Go.'), call, prompt(`${RAN}\nswept`)];
    await session.append([...exchange, call], { branch: 'side', format: 'cline' });
    await session.merge(['side'], { strategy: 'verbatim' });
    expect((await session.get('context')).messages.slice(2)).toEqual(exchange);
  });
});

describe('a task with XML calls', () => {
  const messages = [
    task,
    xmlRun,
    prompt(RAN, BROKE, '\n\t# TODO LIST UPDATE REQUIRED'),
    says('<ask_followup_question><question>Which rake?</question></ask_followup_question>'),
    prompt(
      "[ask_followup_question for 'Which rake?'] Result:\n<answer>\nUse the green one\n</answer>",
    ),
    xmlDone,
  ].map((message, at) => ({ ...message, ts: Date.UTC(2026, 0, 2, at) }));

  test('is sent as the text that it is', async () => {
    const { session } = await imported(messages);
    const context = await rendered(session, 'anthropic');
    expect(context.messages).toEqual(messages.map(({ role, content }) => ({ role, content })));
    expect(context).toMatchObject({ repairs: [], openToolCalls: [] });
  });

  test('is summarised by what the person and the model said, and by what failed', async () => {
    const { session } = await imported(messages);
    await session.compact({ keepTokens: 0 });
    const summary = (await session.get('context')).messages[1].content;
    expect(summary).toMatch(/Requests[^#]*Tidy the shed[^#]*Use the green one/);
    expect(summary).toMatch(/Outcome[^#]*The shed is tidy/);
    expect(summary).toMatch(/Failed[^#]*make shed/);
    expect(summary).not.toMatch(/environment_details|<task>|<answer>|TODO/);
  });

  test('has a title and times, and is exported as it came', async () => {
    const { session } = await imported(messages);
    expect(JSON.stringify(await session.get(''))).toMatch(
      /"Tidy the shed".*2026-01-02T00|2026-01-02T00.*"Tidy the shed"/,
    );
    expect(String(await session.file()).replace(/\s/g, '')).toBe(
      JSON.stringify(messages).replace(/\s/g, ''),
    );
  });
});

test.each(TARGETS)(
  'for %s, a native completion is a reply until the user answers it',
  async (to) => {
    const done = assistant([use('z', 'attempt_completion', { result: 'Tidy.' })]);
    const { session } = await imported([task, done]);
    expect((await session.get('context')).openToolCalls).toEqual([]);
    expect(await sent(session, to)).toMatch(/^(?!.*attempt_completion).*Tidy\./);
    await session.append([toolResult('z', { content: 'More.' })], { format: 'cline' });
    expect(await sent(session, to)).toMatch(/attempt_completion.*More\./);
  },
);

describe('what the tool no longer sends', () => {
  const old = [task, says('Old.'), prompt('Older.')];

  test("is left out before Roo Code's summary", async () => {
    const hidden = old.map((message) => ({ ...message, condenseParent: 'c' }));
    const summary = { ...user([text('Summary.')]), isSummary: true, condenseId: 'c' };
    const { session, warnings } = await imported([...hidden, summary, says('New.')]);
    expect((await rendered(session, 'openai-chat')).messages).toEqual([
      user('Summary.'),
      assistant('New.'),
    ]);
    expect(warnings).toEqual([]);
  });

  test('is left out where Roo Code has truncated', async () => {
    const hidden = old.slice(1).map((message) => ({ ...message, truncationParent: 't' }));
    const marker = {
      ...user('[Sliding window truncation: 2 messages hidden]'),
      isTruncationMarker: true,
      truncationId: 't',
    };
    const { session, warnings } = await imported([task, ...hidden, marker, says('New.')]);
    expect(await sent(session)).toMatch(/^(?!.*Old).*Tidy the shed.*Sliding.*New/);
    expect(warnings).toEqual([]);
    const orphaned = await imported([task, ...hidden]);
    expect(orphaned.warnings).toEqual([expect.stringContaining('marker that they name is gone')]);
  });

  test("is left out before Cline's own summary", async () => {
    const content =
      '[summarize_task] Result:\n\nThis session is being continued from a previous conversation. Raked.';
    const asks = assistant([use('s', 'summarize_task', { context: 'Raked.' })]);
    const { session, warnings } = await imported([
      ...old,
      asks,
      toolResult('s', { content }),
      says('New.'),
    ]);
    expect(await sent(session)).toMatch(/^(?!.*Old).*being continued.*New/);
    expect(warnings).toEqual([expect.stringContaining('first exchange')]);
  });

  const used = (tokens) => user([details(`# Context Window Usage\n${tokens} / 200K tokens used`)]);
  const counted = (prompt) => ({ ...says('On.'), metrics: { tokens: { prompt, cached: 1000 } } });
  test.each([
    [[used('160,000'), says('On.'), used('82,500')], ['conversationHistoryDeletedRange']],
    [[counted(160_000), prompt('Go.'), counted(80_000)], ['conversationHistoryDeletedRange']],
    [
      [prompt('[condense] Result:\nThe user has accepted the condensed conversation summary.')],
      ['condense'],
    ],
    [[used('82,500'), counted(80_000), used('160,000'), counted(160_000)], []],
  ])('(%#) is warned of where the file only shows signs of it', async (more, expected) => {
    const { warnings } = await imported([task, says('Old.'), ...more]);
    expect(warnings).toEqual(expected.map((words) => expect.stringContaining(words)));
  });
});

describe("a session of Cline's SDK", () => {
  const output = [{ query: 'make shed', result: '', error: 'no rake', success: false }];
  const messages = [
    user([
      text('<user_input mode="act">Tidy the shed</user_input>'),
      { type: 'file', path: '/plan.txt', content: 'Sweep.' },
      { type: 'image', mediaType: 'image/png', data: PNG },
    ]),
    { ...assistant([use('a', 'run_commands', { command: 'make shed' })]), modelInfo: { id: 'm1' } },
    toolResult('a', { name: 'run_commands', content: output }),
  ];
  const common = { version: 1, updated_at: '2026-01-02T03:04:05.000Z', messages };
  const file = { ...common, agent: 'lead', sessionId: 's1', system_prompt: 'Be neat.' };

  test('has its system prompt, model, attachments and structured results', async () => {
    const { session, format, warnings } = await imported(file);
    expect([format, warnings]).toEqual(['cline', []]);
    expect((await session.get('context')).state).toEqual({ system: 'Be neat.', model: 'm1' });
    expect(await sent(session, 'anthropic')).toMatch(
      /"Tidy the shed".*plan\.txt.*Sweep.*iVBOR.*run_commands.*no rake/,
    );
    expect(await resultsShown(session)).toEqual([['make shed', true]]);
  });

  test('says what its two files lack', async () => {
    const compacted = await imported({ ...common, source_message_count: 40 });
    expect(compacted.warnings).toEqual([expect.stringContaining('first 40 messages')]);
    const long = [...messages, { ...says('Done.'), metrics: { inputTokens: 90_000 } }];
    const { warnings } = await imported({ ...file, messages: long });
    expect(warnings).toEqual([expect.stringContaining('.compaction.json')]);
  });

  test('of a later version is refused', async () => {
    const { detail } = await api
      .session()
      .refusal('POST', 'import', JSON.stringify({ ...file, version: 2 }));
    expect(detail).toContain('version is not 1');
  });
});

test('a block of an unknown type is warned of', async () => {
  const { warnings } = await imported([task, assistant([{ type: 'hologram' }])]);
  expect(warnings).toEqual([expect.stringContaining('"hologram" is not understood')]);
});

describe('detection', () => {
  const exchange = [assistant([read('a', 'a.txt')]), toolResult('a')];

  test.each([
    ['anthropic', [{ ...user([text('<task>\nRead.\n</task>')]), ts: 1 }, ...exchange]],
    ['anthropic', [user([text('[grep] Result: what does this mean?')]), ...exchange]],
    ['openai-chat', [{ role: 'system', content: 'You are Cline.' }, task]],
    ['cline', [task]],
  ])('(%#) takes a list for %s', async (expected, messages) => {
    expect((await imported(messages)).format).toBe(expected);
  });

  test('gives way to a caller who names anthropic', async () => {
    expect((await imported([task, ...exchange], { format: 'anthropic' })).format).toBe('anthropic');
  });

  test('refuses ui_messages.json, and names the file to import', async () => {
    const shown = [{ ts: 1, type: 'say', say: 'text', text: 'Tidy the shed' }];
    const { detail } = await api.session().refusal('POST', 'import', JSON.stringify(shown));
    expect(detail).toContain('api_conversation_history.json');
  });
});

test('a call whose result is in no known form is a warning', async () => {
  const call = assistant([{ type: 'tool_use', id: 'a', name: 'read_file', input: {} }]);
  const { warnings } = await imported([
    task,
    call,
    { role: 'user', content: 'Read: all is well.' },
  ]);
  expect(warnings).toEqual([expect.stringContaining('no result in a known form')]);
});
