// Runs the evaluation and the test of use (use.js) with real local models, each on a server of its own.

import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { closeSync, mkdirSync, openSync, writeFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { text } from 'node:stream/consumers';
import { fileURLToPath } from 'node:url';
import { Command } from 'commander';
import { answersOk, freePort, until } from '../servers.js';
import { printEfforts, printReport } from './tables.js';

const EVALUATION = fileURLToPath(new URL('main.js', import.meta.url));
const HOST = '127.0.0.1';

const program = new Command('npm run eval:models --')
  .argument('<argument...>', 'transcripts, and any options of eval:summaries')
  .requiredOption(
    '--model <model>',
    "a .gguf file for llama-server, or the name of a model in Ollama's store; repeat it for several",
    (model, earlier = []) => [...earlier, model],
  )
  .option('--out <folder>', 'where the summaries, answers and logs are saved', 'eval-results')
  .option('--window <tokens>', "the models' context window", '8192')
  .option('--llama-server <program>', "llama.cpp's server", 'llama-server')
  .option(
    '--server-flags <flags>',
    'further flags for llama-server, such as "-t 2 --reasoning off"',
    '',
  )
  .option('--ollama <program>', "Ollama's command", 'ollama')
  .allowUnknownOption()
  .parse();
const { model: models, out, window, llamaServer, serverFlags, ollama } = program.opts();

function serverFor(model, port) {
  if (model.endsWith('.gguf')) {
    const args = ['-m', model, '--host', HOST, '--port', `${port}`, '-c', window, '-np', '1'];
    const flags = serverFlags.split(' ').filter(Boolean);
    return { command: llamaServer, args: [...args, ...flags], health: '/health' };
  }
  const env = {
    OLLAMA_HOST: `${HOST}:${port}`,
    OLLAMA_CONTEXT_LENGTH: window,
    OLLAMA_NUM_PARALLEL: '1',
    OLLAMA_NO_CLOUD: '1',
    // Ollama would otherwise prune the user's model store when it starts.
    OLLAMA_NOPRUNE: '1',
  };
  return { command: ollama, args: ['serve'], env, health: '/api/version' };
}

/** Starts a server in its own process group, since Ollama runs its model in a child that must end with it. */
async function start(command, args, options) {
  const child = spawn(command, args, { ...options, detached: true });
  await once(child, 'spawn');
  const closed = once(child, 'close');
  const kill = () => {
    try {
      process.kill(-child.pid, 'SIGTERM');
    } catch {
      // The group has already ended.
    }
  };
  process.on('exit', kill);
  async function stop() {
    process.off('exit', kill);
    kill();
    await closed;
  }
  return { child, closed, stop };
}

async function withServer(model, logFile, work) {
  const port = await freePort();
  const { command, args, env, health } = serverFor(model, port);
  const log = openSync(logFile, 'w');
  const options = { env: { ...process.env, ...env }, stdio: ['ignore', log, log] };
  const { child, stop } = await start(command, args, options).finally(() => closeSync(log));
  try {
    const url = `http://${HOST}:${port}`;
    const hasEnded = () => (child.exitCode ?? child.signalCode) !== null;
    await until(`${command} is ready`, () => hasEnded() || answersOk(url + health));
    if (hasEnded()) throw new Error(`${command} ended while starting. See ${logFile}.`);
    return await work(`${url}/v1`);
  } finally {
    await stop();
  }
}

async function evaluate(name, baseUrl, folder) {
  const env = {
    ANABRANCH_LLM_TIMEOUT_SECONDS: '1800',
    ...process.env,
    ANABRANCH_LLM_PROVIDER: 'openai-compatible',
    ANABRANCH_LLM_BASE_URL: baseUrl,
    ANABRANCH_LLM_MODEL: name,
    ANABRANCH_LLM_CONTEXT_WINDOW: window,
    // Do not send the user's key for a hosted model to this local server.
    ANABRANCH_LLM_API_KEY: 'none',
  };
  const args = [EVALUATION, '--json', '--use', '--save', folder, ...program.args];
  const { child, closed, stop } = await start(process.execPath, args, {
    env,
    stdio: ['ignore', 'pipe', 'inherit'],
  });
  const json = await text(child.stdout);
  await closed.then(stop);
  if (json === '') throw new Error('The evaluation gave no report.');
  writeFileSync(join(folder, 'report.json'), json);
  return JSON.parse(json);
}

const efforts = {};
for (const model of models) {
  const name = model.endsWith('.gguf') ? basename(model, '.gguf') : model;
  const folder = join(out, name.replace(/[^\w.-]/g, '-'));
  mkdirSync(folder, { recursive: true });
  try {
    const report = await withServer(model, join(folder, 'server.log'), (url) =>
      evaluate(name, url, folder),
    );
    console.log(`# ${name}, saved in ${folder}\n`);
    printReport(report);
    if (report.model) efforts[name] = report.model;
  } catch (error) {
    console.error(`${name}: ${error.message}`);
    process.exitCode = 1;
  }
}
if (Object.keys(efforts).length > 1) printEfforts(efforts);
