// Drives the real Codex through its app server, with a stand-in for its model.

import { once } from 'node:events';
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { scratchFolder } from '../../support/folders.js';
import { runTool, startTool } from '../tools.js';

export const configFor = (model, url, hasPlanTool = true) => `
model = "${model}"
model_provider = "stand-in"
approval_policy = "never"
sandbox_mode = "danger-full-access"
check_for_update_on_startup = false
[tools.update_plan]
enabled = ${hasPlanTool}
[analytics]
enabled = false
[feedback]
enabled = false
[model_providers.stand-in]
name = "stand-in"
base_url = "${url}/v1"
env_key = "OPENAI_API_KEY"
wire_api = "responses"
`;

/** A client of an app server. `messages` emits `line` for each of the server's messages. */
export async function clientOf(send, messages, { ended, output }) {
  messages.on('line', (line) => {
    const message = JSON.parse(line);
    messages.emit(message.method ? `method ${message.method}` : `answer ${message.id}`, message);
  });
  const next = async (name) => {
    const [message] = await Promise.race([once(messages, name), ended.then(() => [])]);
    if (!message) throw new Error(`Codex has ended: ${output.stderr}`);
    return message;
  };

  let lastId = 0;
  async function call(method, params) {
    const id = ++lastId;
    send(JSON.stringify({ id, method, params }));
    const { result, error } = await next(`answer ${id}`);
    if (error) throw new Error(`${method}: ${error.message}`);
    return result;
  }

  /** For a method that starts a turn. Gives the turn's id once it is over. */
  async function runTurn(method, params) {
    const completion = async () => {
      const { params: completed } = await next('method turn/completed');
      return completed.threadId === params.threadId ? completed.turn : completion();
    };
    const [{ id, error }] = await Promise.all([completion(), call(method, params)]);
    if (error) throw new Error(`${method}: ${error.message}`);
    return id;
  }

  await call('initialize', {
    clientInfo: { name: 'anabranch-tests', version: '1' },
    capabilities: { experimentalApi: true },
  });
  return {
    call,
    open: async (method, params = {}) => (await call(method, params)).thread.id,
    ask: (threadId, text, ...more) =>
      runTurn('turn/start', { threadId, input: [{ type: 'text', text }, ...more] }),
    compact: (threadId) => runTurn('thread/compact/start', { threadId }),
  };
}

/** Without its tool for plans, Codex sends some models a shorter system prompt than it logs. */
export async function startCodex(model, standIn, { hasPlanTool = true } = {}) {
  const home = scratchFolder();
  mkdirSync(join(home, '.codex'));
  writeFileSync(join(home, '.codex/config.toml'), configFor(model, standIn.url, hasPlanTool));
  const options = { home, variables: { OPENAI_API_KEY: 'dummy-key' } };
  const server = startTool('codex', ['app-server'], options);
  const { stdin, stdout } = server.child;
  return {
    ...(await clientOf((text) => stdin.write(`${text}\n`), createInterface(stdout), server)),
    sessions: join(home, '.codex/sessions'),
    /** Runs the command line, in the same home as the app server. */
    exec: (args) => runTool('codex', ['exec', '--skip-git-repo-check', ...args], options),
    close: () => (stdin.end(), server.ended),
  };
}
