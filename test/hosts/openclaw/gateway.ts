// Runs OpenClaw in a home of its own, with a stand-in as its only model.

import { mkdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { setTimeout as sleep } from 'node:timers/promises';
import { freePort } from '../../support/servers/network.js';
import { COMPILE_CACHE, inTools, runTool, startTool } from '../tools.js';

/** OpenClaw's own client takes seconds to load, so one process makes all the calls: a line in, a line out. */
const CLIENT = `
  import { createInterface } from 'node:readline';
  import { callGatewayFromCli } from 'openclaw/plugin-sdk/gateway-runtime';
  for await (const line of createInterface(process.stdin)) {
    const { method, params } = JSON.parse(line);
    const options = { json: true, timeout: '300000' };
    const answer = await callGatewayFromCli(method, options, params, { scopes: ['operator.admin'] })
      .then((result) => ({ result }), (error) => ({ error: error.message }));
    console.log('answer ' + JSON.stringify(answer));
  }`;

export const CONTEXT_WINDOW = 200_000;

const configFor = (modelUrl, port) => ({
  update: { checkOnStart: false },
  telemetry: { enabled: false },
  gateway: { mode: 'local', port, bind: 'loopback', auth: { mode: 'token', token: 'dummy-token' } },
  models: {
    catalogRefresh: { enabled: false },
    providers: {
      mock: {
        baseUrl: `${modelUrl}/v1`,
        apiKey: 'dummy-key',
        api: 'openai-completions',
        models: ['m1', 'm2'].map((id) => ({
          id,
          name: id,
          input: ['text', 'image'],
          contextWindow: CONTEXT_WINDOW,
          maxTokens: 4096,
        })),
      },
    },
  },
  agents: {
    defaults: {
      model: { primary: 'mock/m1' },
      skipBootstrap: true,
      userTimezone: 'UTC',
      heartbeat: { every: '0m' },
      compaction: { mode: 'default', keepRecentTokens: 1, memoryFlush: { enabled: false } },
    },
  },
  plugins: { enabled: false },
});

/** `configure` may change OpenClaw's configuration. */
export async function installOpenClaw(home, modelUrl, options = {}) {
  const { configure = (config) => config } = options;
  const state = join(home, '.openclaw');
  const workspace = join(state, 'workspace');
  const temporary = join(home, 'tmp');
  for (const folder of [workspace, temporary]) mkdirSync(folder, { recursive: true });
  // OpenClaw keeps its compile cache here. With NODE_COMPILE_CACHE it would start itself a second time.
  symlinkSync(COMPILE_CACHE, join(temporary, 'node-compile-cache'));
  writeFileSync(
    join(state, 'openclaw.json'),
    JSON.stringify(configure(configFor(modelUrl, await freePort()))),
  );
  const variables = {
    TMPDIR: temporary,
    OPENCLAW_OFFLINE: '1',
    OPENCLAW_NO_AUTO_UPDATE: '1',
    OPENCLAW_DISABLE_BONJOUR: '1',
    DO_NOT_TRACK: '1',
    ...options.variables,
  };
  return {
    state,
    workspace,
    store: join(state, 'agents/main/agent/openclaw-agent.sqlite'),
    run: (...args) => runTool('openclaw', args, { home, variables }),
    startGateway: () => startGateway({ home, variables }),
  };
}

async function startGateway(options) {
  const gateway = startTool('openclaw', ['gateway', 'run'], options);
  const client = startTool('node', ['--input-type=module', '--eval', CLIENT], {
    ...options,
    cwd: inTools(''),
    variables: { ...options.variables, NODE_COMPILE_CACHE: COMPILE_CACHE },
  });
  const lines = createInterface(client.child.stdout)[Symbol.asyncIterator]();

  async function call(method, params = {}) {
    client.child.stdin.write(`${JSON.stringify({ method, params })}\n`);
    for (let line = await lines.next(); !line.done; line = await lines.next()) {
      if (!line.value.startsWith('answer ')) continue;
      const { result, error } = JSON.parse(line.value.slice('answer '.length));
      if (error !== undefined) throw new Error(`${method}: ${error}`);
      return result;
    }
    throw new Error(`The Gateway's client has ended: ${client.output.stderr}`);
  }

  while (!/\[gateway\] ready/.test(gateway.output.stdout)) {
    if (gateway.hasEnded()) throw new Error(JSON.stringify(gateway.output));
    await sleep(200);
  }
  return {
    call,
    output: gateway.output,
    async stop(signal = 'SIGTERM') {
      client.child.stdin.end();
      await Promise.all([client.ended, gateway.end(signal)]);
    },
  };
}
