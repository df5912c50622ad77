// Installs a plugin by copying it into its own folder among the host's files.

import { cp, readdir, rm, writeFile } from 'node:fs/promises';
import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';
import { fileURLToPath, pathToFileURL } from 'node:url';
import { fileError, usageError } from '#terminal';
import { TOOLS } from './plugin/tools.js';

/** This file tells the installed plugin where this package is, and marks the folder as safe to remove. */
const COMMANDS = 'commands.json';

const DETACH = fileURLToPath(new URL('plugin/detach.js', import.meta.url));

export async function removePlugin(folder: string): Promise<string> {
  const names = await readdir(folder).catch((): string[] => []);
  if (names.length > 0 && !names.includes(COMMANDS))
    throw usageError(`${folder} holds something other than this plugin. Move it away first.`);
  await rm(folder, { recursive: true, force: true }).catch((error: unknown) => {
    throw fileError('remove', folder, error);
  });
  return folder;
}

/** Copies this package's `plugins/HOST` to the folder, and replaces any earlier copy. */
export async function copyPlugin(
  host: string,
  folder: string,
  hook: readonly string[],
): Promise<void> {
  await removePlugin(folder);
  const root = dirname(createRequire(import.meta.url).resolve('anabranch/package.json'));
  const [node, ...args] = hook;
  const commands = {
    hook,
    detached: [node, DETACH, ...args],
    // A plugin that cannot import from this package reads the definitions of the model's tools here.
    tools: TOOLS,
    // A host that runs on Node.js imports the plugin's code from this URL.
    code: pathToFileURL(join(root, 'dist/libs/hosts/src', host, '/')).href,
  };
  try {
    await cp(join(root, 'plugins', host), folder, { recursive: true });
    await writeFile(join(folder, COMMANDS), JSON.stringify(commands));
  } catch (error) {
    throw fileError('write', folder, error);
  }
}
