// The real Codex writes rollouts. What Anabranch imports from them must be what Codex sends next.

import { mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, test } from '@jest/globals';
import { startAgentModelStandIn } from '../../support/agents/agent-model-stand-in.js';
import { Deployment } from '../../support/deployment.js';
import { item } from '../../support/log-lines.js';
import { startCodex } from './app-server.js';
import { stepsOf } from '../requests.js';

let deployment, api, url, standIn;

beforeAll(async () => {
  deployment = new Deployment();
  [{ api, url }, standIn] = await Promise.all([deployment.spawnServer(), startAgentModelStandIn()]);
});
afterAll(() => standIn.close());

const anabranch = async (line) =>
  JSON.parse(await deployment.succeed(`--url ${url} --json ${line}`));

/** Codex keeps this field in its rollout, but sends it only to OpenAI's own servers. */
const asSent = (one) => ({ ...one, internal_chat_message_metadata_passthrough: undefined });

/** Codex sends its tools and instructions as its first items. In a session they are the state. */
function partsOf({ input }) {
  const [first, ...others] = input;
  const hasTools = first.type === 'additional_tools';
  const [instructions, ...items] = hasTools ? others : input;
  expect(instructions.role).toBe('developer');
  return { system: instructions.content[0].text, tools: first.tools, items };
}

/** The line of a compaction holds the items that take the place of the history. */
function itemsIn({ type, payload }) {
  if (type !== 'compacted') return [asSent(payload)];
  const history = payload.replacement_history;
  return history.slice(history[0].type === 'additional_tools' ? 2 : 0).map(asSent);
}

/** Chat Completions has no reasoning and no free-text calls, and parts texts with a blank line. */
function asChat(one) {
  if (one.type === 'reasoning') return [];
  const { input, output, content } = one;
  if (one.type === 'custom_tool_call')
    return { ...one, type: 'function_call', arguments: JSON.stringify({ input }) };
  const joined = (blocks) => blocks.map(({ text }) => text).join('\n\n');
  if (output === undefined) return content ? { ...one, content: joined(content) } : one;
  const text = typeof output === 'string' ? output : joined(output);
  return { ...one, type: 'function_call_output', output: text };
}

const command = (cmd) => ({ call: { name: 'exec_command', input: { cmd } } });
const script = (cmd) => ({
  customCall: { name: 'exec', input: `text(await tools.exec_command({ cmd: "${cmd}" }));` },
});

const ABOUT_PLANS = expect.stringContaining('update_plan');

describe.each([
  ['a model that takes its tools beside the input', 'gpt-5.5', command, [ABOUT_PLANS]],
  ['a model that takes additional_tools, and writes scripts', 'gpt-6.2-sol', script, undefined],
])('Codex with %s', (_, model, running, warnings) => {
  let codex, thread, fork;
  const turns = {};

  beforeAll(async () => (codex = await startCodex(model, standIn)));
  afterAll(() => codex.close());

  const filesOf = (id) =>
    readdirSync(codex.sessions, { recursive: true })
      .filter((name) => name.includes(id))
      .map((name) => join(codex.sessions, name));

  /** Imports the file that Codex is writing to. */
  async function imported(threadId) {
    const { path } = (await codex.call('thread/read', { threadId })).thread;
    const { session: key, report, branch } = await anabranch(`import ${path}`);
    expect({ branch, warnings: report.warnings }).toEqual({ branch: 'main', warnings });
    expect(key.endsWith(threadId)).toBe(true);
    return api.session(key);
  }

  async function contextOf(session) {
    const { messages, state } = await session.get('context');
    return { messages, state, chat: await session.get('context', { for: 'openai-chat' }) };
  }

  /** Imports the thread, and has Codex answer one more prompt, to see what it sends. */
  async function expectSameAsNextRequest(threadId, prompt) {
    const session = await imported(threadId);
    const { messages, state, chat } = await contextOf(session);
    const next = standIn.requests.length;
    turns[prompt] = await codex.ask(threadId, prompt);

    const { system, tools, items } = partsOf(standIn.requests[next]);
    expect(items.pop()).toMatchObject(item.message('user', prompt));
    expect(state).toEqual({ model, system, tools });
    expect(messages.flatMap(itemsIn)).toEqual(items);
    expect(stepsOf(chat)).toEqual(stepsOf({ instructions: system, input: items.flatMap(asChat) }));
    return session;
  }

  const promptsIn = async (session) => (await session.said()).filter((text) => text in turns);

  test('turns', async () => {
    thread = await codex.open('thread/start');
    turns.Q1 = await codex.ask(thread, 'Q1');
    const session = await expectSameAsNextRequest(thread, 'Q2');
    expect(await session.get('')).toMatchObject({ title: 'Q1' });
    const { tools } = (await session.get('context')).state;
    expect(tools !== undefined).toBe(running === script);
  });

  test('tool calls, of which one fails', async () => {
    standIn.script.push({ thinking: 'Hm.', text: 'Trying.', ...running('echo fine') });
    standIn.script.push(running('echo quiet; exit 3'));
    turns.Q3 = await codex.ask(thread, 'Q3');
    await codex.call('thread/name/set', { threadId: thread, name: 'Two commands' });
    const session = await expectSameAsNextRequest(thread, 'Q4');

    const { messages } = await session.get('context', { for: 'anthropic' });
    const results = messages.flatMap(({ content }) => content).filter((one) => one.tool_use_id);
    expect(results.map((one) => one.is_error === true)).toEqual([false, true]);
    expect(await session.get('')).toMatchObject({ title: 'Two commands' });
  });

  test('a fork is a session of its own', async () => {
    fork = await codex.open('thread/fork', { threadId: thread });
    await expectSameAsNextRequest(fork, 'F1');
    const session = await expectSameAsNextRequest(fork, 'F2');
    expect(await promptsIn(session)).toEqual(['Q1', 'Q2', 'Q3', 'Q4', 'F1']);
  });

  test('a revert is a restore', async () => {
    await imported(thread);
    await codex.call('thread/revert', { threadId: thread, beforeTurnId: turns.Q4 });
    const session = await expectSameAsNextRequest(thread, 'Q5');
    expect(await promptsIn(session)).toEqual(['Q1', 'Q2', 'Q3']);
    expect(await session.eventTypes()).toContain('BranchRestored');
  });

  test('a fork is reverted to before it forked, and then to its start', async () => {
    await codex.call('thread/revert', { threadId: fork, beforeTurnId: turns.Q2 });
    expect(await promptsIn(await expectSameAsNextRequest(fork, 'F3'))).toEqual(['Q1']);
    await codex.call('thread/revert', { threadId: fork, beforeTurnId: turns.Q1 });
    turns.F4 = await codex.ask(fork, 'F4');
    expect(await promptsIn(await expectSameAsNextRequest(fork, 'F5'))).toEqual(['F4']);
  });

  test('a compaction', async () => {
    await codex.compact(thread);
    await expectSameAsNextRequest(thread, 'Q6');
    const session = await expectSameAsNextRequest(thread, 'Q7');
    expect(await session.said()).not.toContain('Trying.');
  });

  test('a reset is a new thread', async () => {
    const fresh = await codex.open('thread/start');
    turns.N1 = await codex.ask(fresh, 'N1');
    expect(await promptsIn(await expectSameAsNextRequest(fresh, 'N2'))).toEqual(['N1']);
  });

  describe('resumes an export', () => {
    let count = 0;

    /** A session of a reverted fork, which spans three files, and a branch that is one turn further. */
    async function branched({ compacts = false } = {}) {
      const parent = await codex.open('thread/start');
      await codex.ask(parent, 'E1');
      const id = await codex.open('thread/fork', { threadId: parent });
      await codex.ask(id, 'E2');
      const beforeTurnId = await codex.ask(id, 'Taken back');
      await codex.call('thread/revert', { threadId: id, beforeTurnId });
      if (compacts) await codex.compact(id);
      await codex.ask(id, 'E3');
      const session = await imported(id);
      standIn.script.push(running('echo aside'));
      await codex.ask(id, 'Aside');
      await session.fork('side', 'main');
      await anabranch(`import ${filesOf(id).sort().at(-1)} --branch side`);
      return { session, id };
    }

    /** Gives what Codex sends beyond the session's context and the prompt. */
    async function resumed({ session, id }) {
      const originals = () => filesOf(id).map((file) => readFileSync(file, 'utf8'));
      const before = originals();
      const { chat } = await contextOf(session);
      const saved = await anabranch(`-s ${session.key} export --out ${codex.sessions}`);
      expect(saved).toEqual({ file: saved.file, command: expect.stringMatching(/^codex resume /) });
      const prompt = `Resumed ${++count}`;
      await codex.exec([...saved.command.split(' ').slice(1), prompt]);
      expect(originals()).toEqual(before);

      const { system, items } = partsOf(standIn.requests.at(-1));
      const sent = stepsOf({ instructions: system, input: items.flatMap(asChat) });
      const ours = stepsOf(chat);
      expect(sent.pop()).toEqual({ user: prompt });
      expect(sent.slice(0, ours.length)).toEqual(ours);
      return { sent, added: sent.slice(ours.length) };
    }

    test('after a summarised merge, in a thread that Codex has compacted', async () => {
      const one = await branched({ compacts: true });
      await one.session.merge(['side'], { summary: 'The side is sound.' });
      const { sent, added } = await resumed(one);
      expect(added).toEqual([]);
      expect(sent.at(-1).assistant).toContain('The side is sound.');
    });

    test('after a verbatim merge', async () => {
      const one = await branched();
      await one.session.append([{ role: 'user', content: 'Meanwhile' }]);
      await one.session.merge(['side'], { strategy: 'verbatim' });
      const { sent, added } = await resumed(one);
      expect(added).toEqual([]);
      expect(sent).toContainEqual({ user: 'Aside' });
    });

    test('after a compaction by Anabranch', async () => {
      const one = await branched();
      await one.session.compact({ summary: 'All is well.', keepTokens: 30 });
      const { sent, added } = await resumed(one);
      expect(sent).not.toContainEqual({ user: 'E1' });
      // The summary has replaced Codex's note on its surroundings, so Codex writes that again.
      expect(added.filter((step) => step.system === undefined)).toEqual([
        { user: expect.stringContaining('<environment_context>') },
      ]);
      expect(added).not.toContainEqual(sent[0]);
    });

    test('after an appended message, also as the server gives it', async () => {
      const one = await branched();
      await one.session.append([{ role: 'user', content: 'One more thing.' }]);
      const { sent, added } = await resumed(one);
      expect(added).toEqual([]);
      expect(sent.at(-1)).toEqual({ user: 'One more thing.' });

      const other = await startCodex(model, standIn);
      const file = await one.session.file();
      const { id } = JSON.parse(file.subarray(0, file.indexOf('\n'))).payload;
      mkdirSync(other.sessions, { recursive: true });
      writeFileSync(join(other.sessions, `rollout-2026-01-01T00-00-00-${id}.jsonl`), file);
      await other.ask(await other.open('thread/resume', { threadId: id }), 'Elsewhere');
      await other.close();
      const { system, items } = partsOf(standIn.requests.at(-1));
      const steps = stepsOf({ instructions: system, input: items.flatMap(asChat) });
      expect(steps.slice(0, sent.length)).toEqual(sent);
    });
  });
});

test('where Codex sends less than it logs, the import says so', async () => {
  const codex = await startCodex('gpt-5.5', standIn, { hasPlanTool: false });
  const threadId = await codex.open('thread/start');
  await codex.ask(threadId, 'Q1');
  const output = 'word '.repeat(20_000);
  await codex.call('thread/inject_items', {
    threadId,
    items: [item.call('long'), item.output('long', output)],
  });
  await codex.ask(threadId, 'Q2');
  const { path } = (await codex.call('thread/read', { threadId })).thread;
  await codex.close();

  const { session, report } = await anabranch(`import ${path}`);
  const { state } = await api.session(session).get('context');
  const { system, items } = partsOf(standIn.requests.at(-1));
  expect(system.length).toBeLessThan(state.system.length);
  expect(items.at(-2).output.length).toBeLessThan(output.length);
  expect(report.warnings).toEqual([ABOUT_PLANS, expect.stringContaining('shortens a long output')]);
});
