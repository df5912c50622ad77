import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, describe, expect, test } from '@jest/globals';
import { Deployment } from '../../support/deployment.js';
import { scratchFolder } from '../../support/folders.js';
import { claude, jsonLines } from '../../support/log-lines.js';

const timestamp = '2026-01-05T09:00:00.000Z';
const SESSION_ID = '7c0e5a52-3f0b-4d55-9d53-0a8f4c1e2b67';
const text = (said) => [{ type: 'text', text: said }];
const question = (topic) => `What does ${topic} do?`;
const answer = (topic) => `It is about ${topic}. ${'There is much to say. '.repeat(40)}`.trim();

const claudeLine = (uuid, parentUuid, message) => ({
  parentUuid,
  isSidechain: false,
  cwd: '/project',
  sessionId: SESSION_ID,
  type: message.role,
  uuid,
  timestamp,
  message,
});
const claudeReply = (id, content) => ({
  id,
  role: 'assistant',
  model: 'claude-test',
  content,
  usage: { input_tokens: 900, cache_read_input_tokens: 180_000, output_tokens: 70 },
});
const piLine = (id, parentId, message) => ({ type: 'message', id, parentId, timestamp, message });
const codexItem = (payload) => ({ timestamp, type: 'response_item', payload });

/** A turn is a prompt, a call, its result and a reply. Its last line has the id `topic`. */
const TOOLS = {
  'claude-code': {
    header: [],
    turn: (topic, parent) => [
      claudeLine(`${topic}-1`, parent, { role: 'user', content: question(topic) }),
      claudeLine(
        `${topic}-2`,
        `${topic}-1`,
        claudeReply(`msg_${topic}_1`, [
          { type: 'tool_use', id: `call_${topic}`, name: 'read', input: { topic } },
        ]),
      ),
      claudeLine(`${topic}-3`, `${topic}-2`, {
        role: 'user',
        content: [{ type: 'tool_result', tool_use_id: `call_${topic}`, content: 'found' }],
      }),
      claudeLine(topic, `${topic}-3`, claudeReply(`msg_${topic}_2`, text(answer(topic)))),
      { type: 'last-prompt', leafUuid: topic, sessionId: SESSION_ID },
    ],
  },
  pi: {
    header: [{ type: 'session', version: 3, id: SESSION_ID, timestamp, cwd: '/project' }],
    turn: (topic, parent) => [
      piLine(`${topic}-1`, parent, { role: 'user', content: text(question(topic)) }),
      piLine(`${topic}-2`, `${topic}-1`, {
        role: 'assistant',
        content: [{ type: 'toolCall', id: `call_${topic}`, name: 'read', arguments: { topic } }],
      }),
      piLine(`${topic}-3`, `${topic}-2`, {
        role: 'toolResult',
        toolCallId: `call_${topic}`,
        content: text('found'),
      }),
      piLine(topic, `${topic}-3`, { role: 'assistant', content: text(answer(topic)) }),
    ],
  },
  codex: {
    header: [{ timestamp, type: 'session_meta', payload: { id: SESSION_ID, cwd: '/project' } }],
    turn: (topic) => [
      codexItem({
        type: 'message',
        role: 'user',
        content: [{ type: 'input_text', text: question(topic) }],
      }),
      { timestamp, type: 'event_msg', payload: { type: 'user_message', message: question(topic) } },
      codexItem({
        type: 'function_call',
        call_id: `call_${topic}`,
        name: 'read',
        arguments: JSON.stringify({ topic }),
      }),
      codexItem({ type: 'function_call_output', call_id: `call_${topic}`, output: 'found' }),
      codexItem({
        type: 'message',
        role: 'assistant',
        content: [{ type: 'output_text', text: answer(topic) }],
      }),
    ],
  },
};

const linesAbout = (format, ...topics) => [
  ...TOOLS[format].header,
  ...topics.flatMap((topic, at) => TOOLS[format].turn(topic, topics[at - 1] ?? null)),
];
const linesIn = (file) => file.trimEnd().split('\n').map(JSON.parse);

let deployment;
let api;
beforeAll(async () => {
  deployment = new Deployment();
  ({ api } = await deployment.serve());
});

async function imported(file) {
  const session = api.session();
  await session.post('import', file);
  return session;
}

async function exported({ key }, query = {}) {
  const response = await fetch(
    `${api.url}/v1/sessions/${key}/export?${new URLSearchParams(query)}`,
  );
  expect(response.status).toBe(200);
  return response.text();
}

/** A text is the same to a model whether it is a string or one block. */
async function sentToModel(session) {
  const { messages } = await session.get('context', { for: 'anthropic' });
  return messages.map(({ role, content }) => ({
    role,
    content: typeof content === 'string' ? text(content) : content,
  }));
}

async function expectSameContext(session, query) {
  const file = await exported(session, query);
  const copy = api.session();
  const { report } = await copy.post('import', file);
  expect(await sentToModel(copy)).toEqual(await sentToModel(session));
  expect(JSON.stringify(report)).not.toContain('rewind');
  return file;
}

const say = (session, role, content) =>
  session.append([{ role, content }], { format: 'anthropic' });

describe.each(Object.keys(TOOLS))('a %s log gives the context of its path', (format) => {
  const original = jsonLines(linesAbout(format, 'parser', 'lexer'));

  async function forked() {
    const session = await imported(original);
    await session.fork('side', 'main');
    await session.post(
      'import?branch=side',
      jsonLines(linesAbout(format, 'parser', 'lexer', 'cache')),
    );
    await session.post(
      'import?branch=main',
      jsonLines(linesAbout(format, 'parser', 'lexer', 'queue')),
    );
    return session;
  }

  test('as it was imported', async () => {
    expect(await exported(await imported(original))).toBe(original);
  });

  test('after a summarised merge', async () => {
    const session = await forked();
    await session.merge(['side'], { summary: 'The cache is sound.' });
    expect((await expectSameContext(session)).slice(0, original.length)).toBe(original);
    expect((await sentToModel(session)).at(-1)).toEqual({
      role: 'assistant',
      content: text(expect.stringContaining('The cache is sound.')),
    });
  });

  test('after a verbatim merge', async () => {
    const session = await forked();
    await session.merge(['side'], { strategy: 'verbatim' });
    expect(await expectSameContext(session)).toContain(answer('cache'));
  });

  test('after a verbatim merge of lines that it has already', async () => {
    const session = await imported(original);
    const rewritten = original.replaceAll(SESSION_ID, 'another');
    const { branch } = await session.post('import', rewritten);
    await session.merge([branch], { strategy: 'verbatim' });
    const file = await expectSameContext(session);
    expect(file.split(answer('lexer'))).toHaveLength(3);
  });

  test('after a compaction', async () => {
    const session = await imported(original);
    await session.compact({ summary: 'The parser is sound.', keepTokens: 400 });
    const file = await expectSameContext(session);
    expect(file).toContain(answer('lexer'));
    expect(file).not.toContain(answer('parser'));
  });

  test.each(['user', 'assistant'])('after a text from the %s', async (role) => {
    const session = await imported(original);
    await say(session, role, 'One more thing.');
    expect(await expectSameContext(session)).toContain('One more thing.');
  });

  test('as Claude Code lines', async () => {
    const file = await expectSameContext(await imported(original), { format: 'claude-code' });
    expect(linesIn(file)[0]).toMatchObject({ parentUuid: null, sessionId: expect.any(String) });
  });
});

describe('for Claude Code', () => {
  const lines = linesAbout('claude-code', 'parser', 'lexer');

  test('added lines hang under the last message, in its session and folder', async () => {
    const session = await imported(jsonLines(lines));
    await say(session, 'user', 'Is it fast?');
    await say(session, 'assistant', 'It is.');
    const [prompt, reply] = linesIn(await exported(session)).slice(lines.length);
    const shared = { sessionId: SESSION_ID, cwd: '/project', isSidechain: false };
    expect(prompt).toMatchObject({ ...shared, parentUuid: 'lexer' });
    expect(reply).toMatchObject({ ...shared, parentUuid: prompt.uuid });
  });

  test('the replies that a compaction keeps do not claim the old size of the context', async () => {
    const session = await imported(jsonLines(lines));
    await session.compact({ summary: 'The parser is sound.', keepTokens: 400 });
    const { message } = linesIn(await exported(session)).findLast(({ uuid }) => uuid);
    expect(message).toEqual({
      ...claudeReply('msg_lexer_2', text(answer('lexer'))),
      usage: { input_tokens: 0, output_tokens: 0 },
    });
  });

  test.each([
    ['is left behind', 'Never mind.'],
    ['is answered here', [{ type: 'tool_result', tool_use_id: 'call_parser', content: 'late' }]],
  ])('an open call that %s has a result', async (_, content) => {
    const session = await imported(jsonLines(lines.slice(0, 2)));
    await say(session, 'user', content);
    expect(await expectSameContext(session)).toContain('"tool_use_id":"call_parser"');
  });
});

describe('for Claude Code, after a merge', () => {
  const turn = (n, parent) => [claude.user(`q${n}`, parent), claude.reply(`a${n}`, `q${n}`)];
  const attached = (uuid, parent) => ({ ...claude.progress(uuid, parent), type: 'attachment' });
  const leaf = (leafUuid) => ({ type: 'last-prompt', leafUuid, sessionId: 's1' });
  const title = { type: 'custom-title', customTitle: 'Uploads', sessionId: 's1' };
  const copy = { type: 'api-request-blob', message: { role: 'user', content: 'a copy' } };
  const write = (session, lines) => session.append(lines, { format: 'claude-code' });

  /** Gives the id of the summary too, which Claude Code would go on from. */
  async function merged(lines) {
    const session = await imported(jsonLines(lines));
    await session.fork('side', 'main');
    await session.append(turn(9, undefined), { format: 'claude-code', branch: 'side' });
    await session.merge(['side'], { summary: 'Found.' });
    return [session, (await session.get('messages')).messages.at(-1).uuid];
  }

  /** From the leaf that the file names back to its root, with * for a line of a summary. */
  async function resumed(session, query) {
    const lines = linesIn(await exported(session, query));
    const byId = new Map(lines.map((line) => [line.uuid, line]));
    const chain = [];
    for (
      let id = lines.findLast((line) => line.leafUuid).leafUuid;
      id;
      id = byId.get(id).parentUuid
    )
      chain.unshift(id.length > 30 ? '*' : id);
    return chain.join(' ');
  }

  test('it hangs under the attachments that end the turn, and is named as the leaf', async () => {
    const beside = [attached('beside', 'q1'), claude.progress('progress', 'x2')];
    const end = [attached('x1', 'a1'), attached('x2', 'x1'), ...beside, leaf('x2')];
    const [session] = await merged([...turn(1, null), ...end]);
    expect(await resumed(session)).toBe('q1 a1 x1 x2 * *');
  });

  test('later lines keep their attachments, folder and usage, and titles stay', async () => {
    const [session, summary] = await merged(turn(1, null));
    const reply = claudeLine('a2', 'x1', claudeReply('msg_2', text('a2')));
    const later = [
      claude.user('q2', summary),
      attached('x1', 'q2'),
      title,
      copy,
      reply,
      leaf('a2'),
    ];
    await write(session, later);
    expect(linesIn(await expectSameContext(session)).slice(4, -1)).toEqual(later);
  });

  test.each([
    ['an attachment', attached('x1', 'a1'), 'x1', 'q1 a1 * * x1 q2 a2'],
    ['a sub-agent’s line', claude.user('s', null, { isSidechain: true }), 'a1', 'q1 a1 * * q2 a2'],
  ])('it stands if a Claude Code that knows nothing of it writes %s', async (...row) => {
    const [, line, parent, chain] = row;
    const [session] = await merged(turn(1, null));
    await write(session, [line, ...turn(2, parent)]);
    expect(await resumed(session)).toBe(chain);
  });

  test('what Claude Code wrote without loading the merge loses its thinking', async () => {
    const thoughtful = (parent) => [
      claude.user('q2', parent),
      claude.thinking('t2', 'q2', 'a2'),
      claude.reply('a2', 't2'),
    ];
    const [loaded, summary] = await merged(turn(1, null));
    await write(loaded, thoughtful(summary));
    expect(await resumed(loaded)).toBe('q1 a1 * * q2 t2 a2');
    const [missed] = await merged(turn(1, null));
    await write(missed, thoughtful('a1'));
    expect(await resumed(missed)).toBe('q1 a1 * * q2 a2');
  });

  test("a verbatim one brings the source's attachments once, but not its setup or thinking", async () => {
    const session = await imported(jsonLines(turn(1, null)));
    const onSide = (lines) => session.append(lines, { format: 'claude-code', branch: 'side' });
    await session.fork('side', 'main');
    await onSide([
      claude.user('q2', 'a1'),
      attached('file', 'q2'),
      { ...attached('setup', 'file'), attachment: { type: 'prompt_snapshot' } },
      claude.thinking('t2', 'setup', 'a2'),
      claude.reply('a2', 't2'),
      attached('last', 'a2'),
    ]);
    await write(session, turn(3, 'a1'));
    await session.merge(['side'], { strategy: 'verbatim' });
    expect(await resumed(session)).toBe('q1 a1 q3 a3 q2 file a2 last');
    await onSide(turn(4, 'last'));
    await session.merge(['side'], { strategy: 'verbatim' });
    expect(await resumed(session)).toBe('q1 a1 q3 a3 q2 file a2 last q4 a4');
  });

  test('what is no part of the conversation is left out of the chain', async () => {
    const [session, summary] = await merged(turn(1, null));
    await write(session, [
      ...turn(2, summary),
      attached('x2', 'a2'),
      ...turn(3, 'x2'),
      attached('rewound', 'a3'),
      attached('hook', 'x2'),
      ...turn(4, 'hook'),
      claude.progress('progress', 'a4'),
      attached('stray', 'q2'),
      { ...attached('inner', 'a4'), isSidechain: true },
      attached('x4', 'a4'),
      attached('x4', 'a4'),
    ]);
    expect(await resumed(session)).toBe('q1 a1 * * q2 a2 x2 hook q4 a4 x4');
  });

  test('a compaction keeps the attachments of its tail, and the title', async () => {
    const [session, summary] = await merged([...turn(1, null), attached('x1', 'a1'), title, copy]);
    await write(session, [
      ...turn(2, summary),
      attached('x2', 'a2'),
      claude.boundary('boundary', 'x2', { preservedSegment: { headUuid: 'a2' } }),
      claude.summary('summary', 'boundary'),
      attached('x3', 'summary'),
      ...turn(3, 'x3'),
    ]);
    expect(await resumed(session)).toBe('summary a2 x2 x3 q3 a3');
    expect(await resumed(session, { full: true })).toBe('q1 a1 x1 * * q2 a2 x2 x3 q3 a3');
    const lines = linesIn(await expectSameContext(session));
    expect(lines).toContainEqual(title);
    expect(lines).not.toContainEqual(copy);
  });

  test('a title between a call and its result, in another format, does not part them', async () => {
    const session = await imported(jsonLines(turn(1, null)));
    await say(session, 'user', 'Look.');
    await say(session, 'assistant', [{ type: 'tool_use', id: 'c', name: 'read', input: {} }]);
    await write(session, [title]);
    await say(session, 'user', [{ type: 'tool_result', tool_use_id: 'c', content: 'found' }]);
    expect(linesIn(await expectSameContext(session))).toContainEqual(title);
  });
});

describe('export --out', () => {
  const lines = linesAbout('claude-code', 'parser');
  const subAgent = jsonLines(lines.slice(0, 4).map((line) => ({ ...line, isSidechain: true })));

  async function save({ key }, out) {
    const line = `--url ${api.url} -s ${key} export --format claude-code --out "${out}" --json`;
    return JSON.parse(await deployment.succeed(line));
  }

  test('beside the original, it writes a new file and a command that forks', async () => {
    const folder = scratchFolder();
    writeFileSync(join(folder, `${SESSION_ID}.jsonl`), jsonLines(lines));
    const { file, command } = await save(await imported(jsonLines(lines)), folder);
    expect(readdirSync(folder)).toHaveLength(2);
    expect(readFileSync(file, 'utf8')).toBe(jsonLines(lines));
    expect(command).toBe(`claude --resume ${file} --fork-session`);
  });

  test("a sub-agent's log becomes a main conversation only in a folder", async () => {
    const session = await imported(subAgent);
    const inFolder = await save(session, scratchFolder());
    expect(readFileSync(inFolder.file, 'utf8')).toBe(jsonLines(lines.slice(0, 4)));
    expect(inFolder.command).toContain(inFolder.file);

    const file = join(scratchFolder(), 'agent.jsonl');
    expect(await save(session, file)).toEqual({ file, note: expect.stringContaining('folder') });
    expect(readFileSync(file, 'utf8')).toBe(subAgent);
    expect(await exported(session)).toBe(subAgent);
  });

  test.each([
    ['no messages', lines.slice(4), 'log.jsonl'],
    ['ends in .jsonl', lines, 'log.txt'],
  ])('it prints no command that would fail: %s', async (reason, content, name) => {
    const file = join(scratchFolder(), name);
    const saved = await save(await imported(jsonLines(content)), file);
    expect(saved).toEqual({ file, note: expect.stringContaining(reason) });
  });
});
