import { existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { beforeEach, expect, test } from '@jest/globals';
import { COMMAND } from '../../support/deployment.js';
import { scratchFolder } from '../../support/folders.js';
import { runTool, startTool } from '../tools.js';
import { clientOf, configFor } from './app-server.js';

const CONFIG = `# My settings${configFor('model-one', 'http://127.0.0.1:9')}`;

let home;

const inHome = (name) => join(home, '.codex', name);
const textOf = (name) => readFileSync(inHome(name), 'utf8');
const group = (command) => ({ hooks: [{ type: 'command', command }] });
const anabranch = (verb, variables) =>
  runTool(process.execPath, [COMMAND, 'codex', verb], { home, variables });

beforeEach(() => {
  home = scratchFolder();
  mkdirSync(join(home, '.codex'));
  writeFileSync(inHome('config.toml'), CONFIG);
});

/** The hooks as Codex sees them. */
async function listed() {
  const server = startTool('codex', ['app-server'], { home });
  const { stdin, stdout } = server.child;
  const client = await clientOf(
    (text) => stdin.write(`${text}\n`),
    createInterface(stdout),
    server,
  );
  const [{ hooks, warnings }] = (await client.call('hooks/list', { cwds: [home] })).data;
  stdin.end();
  await server.ended;
  expect(warnings).toEqual([]);
  return hooks;
}

test("only our hooks become trusted, and the user's keep their places", async () => {
  const own = { description: 'Mine', hooks: { Stop: [group('echo first')] } };
  writeFileSync(inHome('hooks.json'), `\uFEFF${JSON.stringify(own)}`);
  await anabranch('install');
  const content = JSON.parse(textOf('hooks.json'));
  content.hooks.Stop.push(group('echo last'));
  writeFileSync(inHome('hooks.json'), JSON.stringify(content));
  await anabranch('install');
  expect(JSON.parse(textOf('hooks.json'))).toEqual(content);

  const hooks = await listed();
  const untrusted = hooks.filter(({ trustStatus }) => trustStatus !== 'trusted');
  expect(untrusted.map(({ command }) => command)).toEqual(['echo first', 'echo last']);

  expect(textOf('config.toml')).toMatch(/anabranch_history[^]*tools\.mjs[^]*ANABRANCH_TOKEN/);

  await anabranch('uninstall');
  await anabranch('uninstall');
  expect((await listed()).map(({ key }) => key)).toEqual(untrusted.map(({ key }) => key));
  expect(JSON.parse(textOf('hooks.json')).description).toBe('Mine');
  expect(textOf('config.toml')).toContain(CONFIG);
  expect(textOf('config.toml')).not.toMatch(/trusted_hash|anabranch/);
  expect(existsSync(inHome('anabranch'))).toBe(false);
});

test('without Codex on the PATH, it says what is left to do', async () => {
  const variables = { PATH: home };
  expect(await anabranch('install', variables)).toMatch(/not on the PATH[^]*Hooks need review/);
  await anabranch('uninstall', variables);
  expect(readdirSync(inHome(''))).toEqual(['config.toml']);
});

test("the server of the tools is removed without Codex too, and the user's own stays", async () => {
  const own = '\n[mcp_servers.anabranch]\ncommand = "anabranch"\nargs = ["mcp"]\n';
  writeFileSync(inHome('config.toml'), CONFIG + own);
  await anabranch('install');
  expect(textOf('config.toml')).toContain('anabranch_history');
  await anabranch('uninstall', { PATH: home });
  expect(textOf('config.toml')).toContain(own);
  expect(textOf('config.toml')).not.toMatch(/anabranch_history|tools\.mjs|ANABRANCH_/);
  expect(await listed()).toEqual([]);
});

test('a hooks.json that Codex cannot read is left as it is', async () => {
  writeFileSync(inHome('hooks.json'), '// Mine\n{}');
  const { ended, output } = startTool(process.execPath, [COMMAND, 'codex', 'install'], { home });
  expect(await ended).not.toBe(0);
  expect(output.stderr).toContain('Nothing was changed');
  expect([textOf('hooks.json'), existsSync(inHome('anabranch'))]).toEqual(['// Mine\n{}', false]);
});

test('if the package has gone, a prompt still goes out, and the user is told', async () => {
  await anabranch('install', { PATH: home });
  writeFileSync(inHome('anabranch/commands.json'), JSON.stringify({ code: `file://${home}/` }));
  const { child, ended, output } = startTool('node', [inHome('anabranch/hook.mjs')], { home });
  child.stdin.end(JSON.stringify({ hook_event_name: 'UserPromptSubmit', prompt: 'Hello' }));
  expect(await ended).toBe(0);
  expect(JSON.parse(output.stdout)).toEqual({
    systemMessage: expect.stringContaining('anabranch codex install'),
  });
});
