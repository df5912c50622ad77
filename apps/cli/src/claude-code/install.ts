import { cp, readdir, rm, writeFile } from 'node:fs/promises';
import { createRequire } from 'node:module';
import { homedir } from 'node:os';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { usageError } from '../failure.js';
import { fileError } from '../input.js';

/** Tells the installed plugin how to run this package, and marks the folder as ours. */
const COMMANDS = 'commands.json';

const beside = (path: string): string => fileURLToPath(new URL(path, import.meta.url));

/** Claude Code loads the plugins in its skills folder, so none of its settings has to change. */
export async function uninstall(): Promise<string> {
  const { CLAUDE_CONFIG_DIR: config = '' } = process.env;
  const folder = join(config || join(homedir(), '.claude'), 'skills', 'anabranch');
  const names = await readdir(folder).catch((): string[] => []);
  if (names.length > 0 && !names.includes(COMMANDS))
    throw usageError(`${folder} holds something other than this plugin. Move it away first.`);
  await rm(folder, { recursive: true, force: true }).catch((error: unknown) => {
    throw fileError('remove', folder, error);
  });
  return folder;
}

export async function install(): Promise<string> {
  const folder = await uninstall();
  const root = dirname(createRequire(import.meta.url).resolve('anabranch/package.json'));
  const hook = [beside('../main.js'), 'claude-code', 'hook'];
  const commands = {
    hook: [process.execPath, ...hook],
    detached: [process.execPath, beside('detach.js'), ...hook],
  };
  try {
    await cp(join(root, 'plugins', 'claude-code'), folder, { recursive: true });
    await writeFile(join(folder, COMMANDS), JSON.stringify(commands));
  } catch (error) {
    throw fileError('write', folder, error);
  }
  return folder;
}
