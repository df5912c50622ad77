// Agents that use the tools, and what their model is then sent.

import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { afterAll, beforeAll, beforeEach, expect, test } from '@jest/globals';
import { Anabranch } from '#client';
import { startAgentModelStandIn } from '../support/agents/agent-model-stand-in.js';
import { CLAUDE } from '../support/agents/claude-program.js';
import { Deployment } from '../support/deployment.js';
import { scratchFolder } from '../support/folders.js';
import { COMMAND, overHttp, overStdio, partsOf } from '../support/mcp.js';
import { assistant, user } from '../support/messages.js';
import { refusalOf } from '../support/providers/provider-rules.js';
import { SECRET, token } from '../support/tokens.js';

let deployment, url, jwt, anabranch, model;

beforeAll(async () => {
  deployment = new Deployment({ AUTH_SECRET: SECRET, REQUIRE_FENCE: true });
  ({ url } = await deployment.serve());
  jwt = await token({ sub: 'agent', scope: 'read write' });
  anabranch = new Anabranch({ url, token: jwt });
  model = await startAgentModelStandIn();
});
beforeEach(() => void Object.assign(model, { requests: [], script: [] }));
afterAll(() => model.close());

const use = (name, input) => ({ call: { name, input } });
const lastSent = () => model.requests.at(-1).messages;
const bearer = () => ({ authorization: `Bearer ${jwt}` });

/** A host that keeps its conversation on the branch, as docs/integrations/mcp.md describes. */
async function turn({ client, call }, branch, prompt, ...script) {
  model.script.push(...script);
  const tools = (await client.listTools()).tools.map(({ name, description, inputSchema }) => ({
    type: 'function',
    function: { name, description, parameters: inputSchema },
  }));
  await branch.append([user(prompt)]);
  for (;;) {
    const { messages, repairs } = await branch.context({ for: 'openai-chat' });
    expect(repairs).toEqual([]);
    expect(refusalOf('openai-chat', { tools, messages })).toBeUndefined();
    const body = JSON.stringify({ model: 'stand-in', tools, messages });
    const response = await fetch(`${model.url}/v1/chat/completions`, { method: 'POST', body });
    const [{ message }] = (await response.json()).choices;
    await branch.append([message]);
    if (!message.tool_calls) return;
    const [{ id, function: asked }] = message.tool_calls;
    const { text } = await call(asked.name, JSON.parse(asked.arguments));
    await branch.append([{ role: 'tool', tool_call_id: id, content: text }]).catch((error) => {
      if (error.code !== 'stale_write') throw error;
    });
  }
}

test.each([
  ['HTTP', (session) => overHttp(url, { query: { session }, headers: bearer() })],
  [
    'HTTP with the latest protocol',
    (session) => overHttp(url, { query: { session }, headers: bearer(), mode: 'auto' }),
  ],
  [
    'stdio to a server, with the latest protocol',
    (key) => overStdio(['--url', url, '-s', key], { env: { ANABRANCH_TOKEN: jwt }, mode: 'auto' }),
  ],
  [
    'stdio with an engine of its own',
    (key) => overStdio(['--data', deployment.folder, '--session', key]),
  ],
])('a model restores and merges its own conversation over %s', async (key, connect) => {
  const main = await anabranch.session(key).open();
  const mcp = await connect(key);
  expect(mcp.client.getProtocolEra()).toBe(key.includes('latest') ? 'modern' : 'legacy');

  const notes = { task: 'Speed up the export' };
  await turn(mcp, main, 'Why is it slow?', use('save_checkpoint', { name: 'start', notes }), 'DNS');
  const note = 'It is not DNS.';
  await turn(mcp, main, 'Wrong. Go back.', use('restore', { ref: 'start', note }), 'Starting over');
  expect(lastSent()).toEqual([
    user('Why is it slow?'),
    assistant(note),
    user('Continue, with that note in mind.'),
  ]);

  await turn(mcp, main, 'Fork.', use('fork_branch', { name: 'upload' }), 'Forked');
  const side = await main.session.open('upload');
  expect((await side.context()).messages.at(-1)).toEqual(user('Fork.'));
  await side.append([assistant('Looking'), user('And?'), assistant('The upload has no batches.')]);

  await turn(mcp, main, 'Bring it in.', use('merge', { sources: ['upload'] }), 'Merged');
  const [result, summary, closing] = lastSent().slice(-3);
  const { says, data } = partsOf(result.content);
  expect(says).toMatch(/is waiting.*lands by itself/);
  expect(data).toMatchObject({ status: 'waiting', waitingFor: [{ name: 'merge' }] });
  expect(summary).toEqual(assistant(data.summary));
  expect(summary.content).toContain('The upload has no batches.');
  expect(closing.role).toBe('user');
  expect(lastSent()).not.toContainEqual(user('And?'));
  expect(await mcp.succeed('check_merge', { job: data.job })).toMatchObject({ status: 'done' });

  await turn(mcp, main, 'Note it.', use('append_note', { note: 'Batch "it".' }), 'Noted');
  expect(lastSent().at(-1).content).toMatch(/^The note is there already/);
});

test.each([
  ['HTTP', (key) => ({ type: 'http', url: `${url}/mcp?session=${key}`, headers: bearer() })],
  [
    'stdio',
    (key) => ({
      command: process.execPath,
      args: [COMMAND, 'mcp', '--url', url, '--session', key],
      env: { ANABRANCH_TOKEN: jwt },
    }),
  ],
])('Claude Code saves a checkpoint and gets its briefing over %s', async (transport, serverFor) => {
  const key = `claude-${transport}`;
  const notes = { task: 'Port the parser', nextAction: 'Run the fuzzer' };
  model.script.push(
    // Claude Code sends a server's tools only once the model has asked for them.
    use('ToolSearch', {
      query: 'select:mcp__anabranch__save_checkpoint,mcp__anabranch__get_briefing',
    }),
    use('mcp__anabranch__save_checkpoint', { name: 'wip', notes }),
    use('mcp__anabranch__get_briefing', { checkpoint: 'wip' }),
    'Saved.',
  );
  const home = scratchFolder();
  const config = JSON.stringify({ mcpServers: { anabranch: serverFor(key) } });
  const running = promisify(execFile)(
    CLAUDE,
    ['-p', 'Save your place.', '--mcp-config', config, '--allowedTools', 'mcp__anabranch'],
    { cwd: home, env: { HOME: home, PATH: process.env.PATH, ...model.variables }, timeout: 80_000 },
  );
  running.child.stdin.end();

  expect((await running).stdout).toBe('Saved.\n');
  expect(JSON.stringify(model.requests[0])).toContain('version control for conversations');
  expect(model.requests[1].tools.map(({ name }) => name)).toContain('mcp__anabranch__get_briefing');
  const results = lastSent().flatMap(({ content }) =>
    [content].flat().filter(({ type }) => type === 'tool_result'),
  );
  expect(JSON.stringify(results.at(-1).content)).toMatch(/Here is the briefing.*Run the fuzzer/);
  expect(await anabranch.session(key).checkpoint('wip')).toMatchObject({
    notes,
    actor: { id: 'agent', verified: true },
  });
});
