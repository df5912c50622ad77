import { rm } from 'node:fs/promises';
import { homedir } from 'node:os';
import { join, resolve } from 'node:path';
import { fieldsIn, listIn, type Fields } from '#formats';
import { plain, shellWord } from '#terminal';
import type { Installed } from '../kit/host.js';
import { copyPlugin, removePlugin } from '../kit/install.js';
import { AppServer } from './app-server.js';
import { HOOK_COUNT, isOurHook, readHooks, addOurs, removeOurs, writeHooks } from './hooks-file.js';
import { stateFolder } from './plugin/mailbox.js';
import { addServer, REMOVE_SERVER, removeServerFromFile } from './tool-config.js';

function codexPaths(): { home: string; folder: string; hooksFile: string } {
  const { CODEX_HOME: chosen = '' } = process.env;
  const home = resolve(chosen || join(homedir(), '.codex'));
  return { home, folder: join(home, 'anabranch'), hooksFile: join(home, 'hooks.json') };
}

/** Builds a hook's shell command. `exec` makes Codex the hook's parent process, so that the hook can find Codex's pid. */
const commandLine = (words: readonly string[]): string =>
  process.platform === 'win32'
    ? words.map((word) => `"${word}"`).join(' ')
    : ['exec', ...words].map(shellWord).join(' ');

/**
 * Has Codex edit its config.toml: the entry of the plugin's MCP server, and the value that marks each Anabranch hook as
 * trusted. Returns the number of hooks.
 */
async function configure(
  home: string,
  serverEdit: object,
  valueFor: (hook: Fields) => object | null,
): Promise<number> {
  const server = await AppServer.start(home);
  try {
    const [found] = listIn((await server.call('hooks/list', { cwds: [home] })).data);
    const { hooks, errors } = fieldsIn(found);
    const [problem] = listIn(errors);
    if (problem) throw new Error(String(fieldsIn(problem).message));
    const edits = listIn(hooks)
      .map(fieldsIn)
      .filter((hook) => hook.source === 'user' && isOurHook(hook))
      .map((hook) => ({
        keyPath: `hooks.state.${JSON.stringify(hook.key)}`,
        value: valueFor(hook),
        mergeStrategy: 'replace',
      }));
    await server.call('config/batchWrite', { edits: [...edits, serverEdit] });
    return edits.length;
  } finally {
    await server.close();
  }
}

async function trust(home: string, serverEdit: object): Promise<string[]> {
  try {
    const count = await configure(home, serverEdit, ({ currentHash }) => ({
      trusted_hash: currentHash,
    }));
    if (count >= HOOK_COUNT) return ['Codex trusts the hooks. Start it, and type: checkpoint list'];
    return [
      'Codex does not load the hooks, so nothing is saved yet. Update Codex, see that its hooks are on ("codex features enable hooks"), and run this command again.',
    ];
  } catch (error) {
    return [
      `The hooks will not run until Codex trusts them, and it could not be asked to: ${plain((error as Error).message)}.`,
      'Run this command again where "codex" works. Or start Codex, and at "Hooks need review" trust those that run anabranch/hook.mjs.',
      'The model gets its tools for searching only when this command can ask Codex.',
      'Then type: checkpoint list',
    ];
  }
}

export async function install(
  hook: readonly string[],
  variables: readonly string[],
): Promise<Installed> {
  const { home, folder, hooksFile } = codexPaths();
  const content = await readHooks(hooksFile);
  await copyPlugin('codex', folder, hook);
  const [node = process.execPath] = hook;
  const command = commandLine([node, join(folder, 'hook.mjs')]);
  await writeHooks(hooksFile, addOurs(content, command));
  const aboutVariables = Object.keys(process.env).some((name) => name.startsWith('ANABRANCH_'))
    ? [
        'Hooks get their ANABRANCH_ variables from Codex\'s background server. If that started without them, run "codex app-server daemon restart".',
      ]
    : [];
  const aboutTrust = await trust(home, addServer(node, folder, variables));
  return { folder, advice: [...aboutTrust, ...aboutVariables] };
}

export async function uninstall(): Promise<string> {
  const { home, folder, hooksFile } = codexPaths();
  const content = await readHooks(hooksFile);
  await removePlugin(folder);
  const left = removeOurs(content);
  if (JSON.stringify(left) !== JSON.stringify(content)) {
    // Remove the hashes that mark our hooks as trusted. If Codex cannot run they stay, harmlessly, as the hooks are gone.
    await configure(home, REMOVE_SERVER, () => null).catch(() => 0);
    await writeHooks(hooksFile, left);
  }
  await removeServerFromFile(home);
  await rm(stateFolder(home), { recursive: true, force: true });
  return folder;
}
