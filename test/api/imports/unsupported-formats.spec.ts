// Files of tools that Anabranch does not read are refused by name, and never read as another format.

import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, expect, test } from '@jest/globals';
import { Database } from '#sqlite';
import { Deployment } from '../../support/deployment.js';
import { scratchFolder } from '../../support/folders.js';
import { claude, jsonLines } from '../../support/log-lines.js';
import { assistant, user } from '../../support/messages.js';

const blocks = (role, ...content) => ({ role, content });
const hi = { type: 'text', text: 'Hi' };
const use = { type: 'tool_use', id: 't', name: 'ls', input: {} };
const lines = (...records) => jsonLines(records);
const stream = (type, message, parent = null) => ({
  type,
  message,
  uuid: `${type}${parent}`,
  session_id: 's',
  parent_tool_use_id: parent,
});
const init = { type: 'system', subtype: 'init', session_id: 's', mcp_servers: [] };
const droid = (message) =>
  lines(
    { type: 'session_start', id: 's', title: 't' },
    { type: 'message', id: 'm', timestamp: '2026-01-01T00:00:00Z', message },
  );
const goose = {
  ...blocks('assistant', { type: 'toolRequest', id: 't', toolCall: {} }),
  created: 1,
};
const tables = (...names) => ({ tables: names });

/** Words of the refusal, and the file: text, a JSON value, or the tables of a database. */
const REFUSED = [
  ['Aider', '# aider chat started at 2026-01-01\n'],
  ['Amp', { v: 1, messages: [blocks('user', { type: 'tool_result', toolUseID: 't', run: {} })] }],
  [
    'Antigravity',
    lines({ step_index: 0, source: 'USER_EXPLICIT', type: 'USER_INPUT', status: 'DONE' }),
  ],
  ['claude --print', lines(init, stream('assistant', assistant('Hi')))],
  ['claude --print', [init, stream('assistant', assistant('Hi'))]],
  ['claude --print', lines(init, stream('user', user('Hi')), stream('user', user('Side'), 't'))],
  ['codex exec', lines({ type: 'thread.started', thread_id: 't' }, { type: 'turn.started' })],
  ['Continue', { sessionId: 's', history: [{ message: user('Hi'), contextItems: [] }] }],
  ["Cursor's database", tables('ItemTable', 'cursorDiskKV')],
  ["Cursor's command line", tables('blobs', 'meta')],
  ['transcript of Cursor', 'user:\n<user_query>\nHi\n</user_query>\n'],
  [
    'transcript of Cursor',
    lines(
      { role: 'user', message: { content: [hi] } },
      { role: 'assistant', message: { content: [hi] } },
    ),
  ],
  ['Factory Droid', droid(blocks('assistant', use))],
  [
    'droid exec',
    lines({ type: 'system' }, { type: 'message', session_id: 's', role: 'assistant', text: 'Hi' }),
  ],
  [
    'gemini --output-format',
    lines({ type: 'init', session_id: 's' }, { type: 'message', ...assistant('H'), delta: true }),
  ],
  [
    "Gemini's API",
    {
      contents: [
        { role: 'user', parts: [{ text: 'Hi' }] },
        { role: 'model', parts: [{ text: 'Hello' }] },
      ],
    },
  ],
  ['Goose', tables('sessions', 'messages', 'usage_ledger')],
  ['Goose', { working_dir: '/w', conversation: [{ ...blocks('user', hi), created: 1 }] }],
  ['Goose', lines({ working_dir: '/w' }, goose)],
  ['Grok', lines({ type: 'system', content: 'You are Grok.' }, { type: 'user', content: [hi] })],
  [
    'iFlow',
    lines({
      type: 'assistant',
      uuid: 'u',
      parentUuid: null,
      sessionId: 'session-1',
      message: { id: 'response-1-tool-call_a', ...blocks('assistant', use) },
    }),
  ],
  ['Inspect', { version: 2, status: 'success', eval: { task: 't', model: 'm' }, samples: [] }],
  ['Kimi', lines({ role: '_checkpoint', id: 0 }, user('Hi'))],
  [
    'Kimi',
    lines({ type: 'metadata', protocol_version: '1.3' }, { message: { type: 'TurnBegin' } }),
  ],
  ['Kiro', tables('conversations_v2')],
  ['LibreChat', { conversationId: 'c', messages: [{ isCreatedByUser: true, text: 'Hi' }] }],
  ['Open WebUI', [{ chat: { history: { currentId: 'a', messages: {} } } }]],
  [
    'single event of OpenHands',
    { id: 1, source: 'user', action: 'message', args: { content: 'Hi' } },
  ],
  [
    'OpenHands SDK',
    [{ id: 'e', source: 'user', kind: 'MessageEvent', llm_message: blocks('user', hi) }],
  ],
  [
    'Qwen Code',
    lines({
      type: 'user',
      uuid: 'u',
      parentUuid: null,
      message: { role: 'user', parts: [{ text: 'Hi' }] },
    }),
  ],
  [
    'VS Code',
    { responderUsername: 'GitHub Copilot', requests: [{ message: { text: 'Hi' }, response: [] }] },
  ],
  [
    'VS Code',
    lines(
      { kind: 0, v: { sessionId: 's', requests: [] } },
      { kind: 1, k: ['customTitle'], v: 't' },
    ),
  ],
  ['Warp', tables('agent_conversations', 'ai_queries')],
];

/** Files of those tools that are whole conversations in a format that is read. */
const STILL_READ = [
  ['openai-chat', { v: 1, id: 'T-1', messages: [blocks('user', hi)] }],
  ['claude-code', lines(init, stream('user', user('Hi')), stream('assistant', assistant('Hello')))],
  ['pi', droid(blocks('user', hi))],
  [
    'openai-chat',
    lines({ ...blocks('user', hi), created: 1 }, { ...blocks('assistant', hi), created: 2 }),
  ],
];

let cli;
beforeAll(async () => (cli = new Deployment({ URL: (await new Deployment().serve()).url })));

/** Imports a folder of these files. Each outcome is a format, or the reason for skipping the file. */
async function outcomesOf(files) {
  const folder = scratchFolder();
  const paths = files.map((_, at) => join(folder, `${at}.json`));
  for (const [at, file] of files.entries()) {
    if (file.tables) {
      const database = await Database.open(paths[at], { synchronous: 'NORMAL' });
      for (const name of file.tables) database.exec(`CREATE TABLE ${name} (id)`);
      database.close();
    } else {
      writeFileSync(paths[at], typeof file === 'string' ? file : JSON.stringify(file));
    }
  }
  const { code, stdout } = await cli.run(['import', folder, '--json', '--session', folder]);
  const { items, skipped } = JSON.parse(stdout);
  const all = [...items, ...skipped];
  const outcomes = paths.map((path) => all.find(({ file }) => file === path));
  return { code, outcomes: outcomes.map(({ format, detail }) => format ?? detail) };
}

test('a known format that is not read is refused by name', async () => {
  const { code, outcomes } = await outcomesOf(REFUSED.map(([, file]) => file));
  expect(outcomes).toEqual(
    REFUSED.map(([words]) => expect.stringMatching(`${words}.*, which Anabranch does not read`)),
  );
  expect(code).not.toBe(0);
});

test('a file that is read correctly as another format still imports', async () => {
  const outcomes = STILL_READ.map(([format]) => format);
  expect(await outcomesOf(STILL_READ.map(([, file]) => file))).toEqual({ code: 0, outcomes });
});

test("a tool's history of prompts is named, but does not fail the import of its folder", async () => {
  const prompt = { display: 'Hi', pastedContents: {}, timestamp: 1, project: '/w' };
  const files = [
    lines(prompt, prompt),
    lines({ session_id: 's', ts: 1, text: 'Hi' }),
    lines(claude.user('u1', null)),
  ];
  expect(await outcomesOf(files)).toEqual({
    code: 0,
    outcomes: [
      expect.stringContaining("Claude Code's history"),
      expect.stringContaining("Codex's history"),
      'claude-code',
    ],
  });
});
