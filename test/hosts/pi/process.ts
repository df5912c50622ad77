// The real pi, driven through its RPC mode, with a stand-in as its model.

import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from '@jest/globals';
import { scratchFolder } from '../../support/folders.js';
import { until } from '../../support/waiting.js';
import { startTool } from '../tools.js';

/** Commands for what pi offers only in its terminal or to extensions. */
const EXTENSION = `
export default function (pi) {
  let [edits, rule] = [[], undefined];
  const command = (name, run) =>
    pi.registerCommand(name, { handler: async (json, context) => run(JSON.parse(json), context) });

  command('go', ({ id, summarize }, context) => context.navigateTree(id, { summarize }));
  pi.registerCommand('load-again', { handler: (_, context) => context.reload() });
  command('note', (content) => pi.sendMessage({ customType: 'note', content, display: true }));
  command('edit-after-turn', (given) => void (edits = given));
  command('instruct', (given) => {
    rule = given.rule;
    pi.setActiveTools(given.tools);
  });
  pi.on('turn_end', ({ entries }) => ({
    entries: [...entries, ...edits.splice(0).map((edit) => ({ type: 'context_edit', ...edit }))],
  }));
  pi.on('before_agent_start', ({ systemPromptOptions }) => {
    if (rule) systemPromptOptions.sections.house_rules = rule;
  });
}
`;

export const QUIET = { PI_OFFLINE: '1', PI_SKIP_VERSION_CHECK: '1', PI_TELEMETRY: '0' };

export const CONTEXT_WINDOW = 200_000;

export function piHome(model, compaction = { keepRecentTokens: 30 }) {
  const home = scratchFolder();
  const folder = join(home, '.pi/agent');
  mkdirSync(join(folder, 'extensions'), { recursive: true });
  const mock = {
    baseUrl: `${model.url}/v1`,
    api: 'openai-completions',
    apiKey: 'dummy-key',
    models: [
      { id: 'm1', input: ['text', 'image'], contextWindow: CONTEXT_WINDOW },
      { id: 'm2', input: ['text', 'image'] },
      { id: 'thinker:7b', reasoning: true },
    ],
  };
  const settings = {
    defaultProvider: 'mock',
    defaultModel: 'm1',
    compaction,
  };
  writeFileSync(join(folder, 'models.json'), JSON.stringify({ providers: { mock } }));
  writeFileSync(join(folder, 'settings.json'), JSON.stringify(settings));
  writeFileSync(join(folder, 'extensions/commands.js'), EXTENSION);
  return home;
}

export function startPi(home, args = [], { cwd, variables } = {}) {
  const options = { home, cwd, variables: { ...QUIET, ...variables } };
  const started = startTool('pi', ['--mode', 'rpc', ...args], options);
  const { child, output } = started;
  const records = () =>
    output.stdout
      .split('\n')
      .slice(0, -1)
      .map((line) => JSON.parse(line));

  /** Sends a command, and waits for the first later record of a type. */
  async function exchange(command, awaited) {
    const known = records().length;
    child.stdin.write(`${JSON.stringify(command)}\n`);
    return until(`pi answers ${command.type}`, () => {
      if (started.hasEnded()) throw new Error(`pi has ended: ${output.stderr}`);
      const news = records().slice(known);
      expect(
        news.filter(({ success, type }) => success === false || type === 'extension_error'),
      ).toEqual([]);
      return news.find(({ type }) => type === awaited);
    });
  }
  const ask = async (type, fields) => (await exchange({ type, ...fields }, 'response')).data;

  return {
    ask,
    prompt: (message, images) => exchange({ type: 'prompt', message, images }, 'agent_settled'),
    /** What extensions have shown the user. */
    notices: () => records().flatMap(({ method, message }) => (method === 'notify' ? message : [])),
    command: (name, value) => ask('prompt', { message: `/${name} ${JSON.stringify(value)}` }),
    file: async () => (await ask('get_state')).sessionFile,
    /** The id of the last entry whose message holds the text. */
    async idOf(text) {
      const { entries } = await ask('get_entries');
      return entries.findLast(({ message }) => JSON.stringify(message?.content)?.includes(text)).id;
    },
    end: (signal = 'SIGTERM') => started.end(signal),
  };
}
