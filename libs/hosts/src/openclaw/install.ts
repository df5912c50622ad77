// Installs the plugin in OpenClaw's extensions folder, and edits the configuration to let it read conversations.

import { join } from 'node:path';
import { plain, usageError } from '#terminal';
import type { Installed } from '../kit/host.js';
import { copyPlugin, removePlugin } from '../kit/install.js';
import { Config, type Path } from './config/config.js';
import { openClawPaths } from './config/paths.js';

const ID = 'anabranch';
const ALLOW = ['plugins', 'allow'];
const DENY = ['plugins', 'deny'];
const ENTRY = ['plugins', 'entries', ID];

const SETTINGS: readonly (readonly [Path, string | boolean])[] = [
  [[...ENTRY, 'enabled'], true],
  [[...ENTRY, 'hooks', 'allowConversationAccess'], true],
];

async function checkWritable(config: Config, byHand: string): Promise<void> {
  const obstacle = await config.whyNotWritable();
  if (obstacle) throw usageError(`${obstacle}, so nothing was changed. ${byHand}, and try again.`);
}

/** Tells the user to copy their ANABRANCH_* variables to OpenClaw's .env file. It shows no values, as one may be a token. */
function adviceOnVariables(dotenv: string): string {
  const names = Object.keys(process.env).filter(
    (name) => name.startsWith('ANABRANCH_') && process.env[name],
  );
  const what =
    names.length > 0
      ? `Put ${plain(names.sort().join(', '))}`
      : 'To use a server, put ANABRANCH_URL and ANABRANCH_TOKEN';
  return `A Gateway that runs as a service does not get your shell's variables. ${what} in ${plain(dotenv)}.`;
}

export async function install(hook: readonly string[]): Promise<Installed> {
  const paths = openClawPaths();
  const config = new Config(paths.config);
  if (config.get(['plugins', 'enabled']) === false)
    throw usageError(
      `All plugins are turned off in ${paths.config}, so nothing was changed. Set plugins.enabled to true, and try again.`,
    );
  for (const [path, value] of SETTINGS) config.set(path, value);
  // An empty list allows every plugin, so adding to it would turn the others off.
  if (config.list(ALLOW).length > 0) config.addTo(ALLOW, ID);
  config.removeFrom(DENY, ID);
  const settings = SETTINGS.map(([path, value]) => `${path.join('.')} to ${String(value)}`);
  await checkWritable(
    config,
    `Set ${settings.join(', ')}, list ${ID} in plugins.allow if you have that`,
  );

  const folder = join(paths.extensions, ID);
  await copyPlugin('openclaw', folder, hook);
  await config.save();
  const next = 'Run "openclaw gateway restart", and try in a chat: /checkpoint list';
  return { folder, advice: [adviceOnVariables(paths.dotenv), next] };
}

export async function uninstall(): Promise<string> {
  const paths = openClawPaths();
  const config = new Config(paths.config);
  for (const [path, value] of SETTINGS) if (config.get(path) === value) config.unset(path);
  // Emptying the list would allow every plugin.
  if (config.list(ALLOW).some((id) => id !== ID)) config.removeFrom(ALLOW, ID);
  await checkWritable(config, `Take ${ID} out of the configuration's plugins`);
  const folder = await removePlugin(join(paths.extensions, ID));
  await config.save();
  return folder;
}
