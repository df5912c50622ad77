// Where OpenClaw looks for its configuration and its plugins.

import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import { dirname, join, resolve } from 'node:path';
import { usageError } from '#terminal';

export interface Paths {
  readonly config: string;
  readonly extensions: string;
  /** The file of variables that the Gateway reads when it starts. */
  readonly dotenv: string;
}

function pathIn(variable: string, home: string): string | undefined {
  const value = process.env[variable]?.trim();
  return value ? resolve(value.replace(/^~(?=$|[\\/])/, () => home)) : undefined;
}

export function openClawPaths(): Paths {
  const home = pathIn('OPENCLAW_HOME', homedir()) ?? homedir();
  const state = pathIn('OPENCLAW_STATE_DIR', home);
  const named = pathIn('OPENCLAW_CONFIG_PATH', home);
  const folder = state ?? (named ? dirname(named) : join(home, '.openclaw'));
  // OpenClaw falls back to the folder and file names from when it was called Clawdbot, if the new ones are missing.
  const former = join(home, '.clawdbot');
  if (!state && !named && !existsSync(folder) && existsSync(former))
    throw usageError(`OpenClaw's files are still in ${former}. Run "openclaw doctor --fix" first.`);
  const candidates = ['openclaw.json', 'clawdbot.json'].map((name) => join(folder, name));
  return {
    config: named ?? candidates.find((path) => existsSync(path)) ?? join(folder, 'openclaw.json'),
    extensions: join(folder, 'extensions'),
    dotenv: join(folder, '.env'),
  };
}
