// Lists the plugin's MCP server in Codex's config.toml, and takes it out again.

import { readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { ignoreMissingFile } from '../kit/errors.js';

/** This is not "anabranch", which a user may have chosen as the name of `anabranch mcp`. */
const KEY = 'mcp_servers.anabranch_history';

/** Matches the server's table and its subtables, each up to the next table or comment. */
const TABLES = /^\r?\n?\[mcp_servers\.anabranch_history[.\]].*\r?\n?(?:[^[#\r\n].*\r?\n?)*/gm;

/** Codex passes few variables to a server. Besides Anabranch's own, these decide where the store is and how to reach it. */
const OTHER_VARIABLES = [
  'XDG_DATA_HOME',
  'XDG_CACHE_HOME',
  'NODE_EXTRA_CA_CERTS',
  'NODE_USE_ENV_PROXY',
  'HTTP_PROXY',
  'HTTPS_PROXY',
  'NO_PROXY',
];

/** Returns the edit for Codex's `config/batchWrite` that adds the server. Settings that the user gave it stay. */
export const addServer = (node: string, folder: string, variables: readonly string[]): object => ({
  keyPath: KEY,
  mergeStrategy: 'upsert',
  value: {
    command: node,
    args: [join(folder, 'tools.mjs')],
    env_vars: [...variables, ...OTHER_VARIABLES],
    startup_timeout_sec: 30,
  },
});

export const REMOVE_SERVER = { keyPath: KEY, mergeStrategy: 'replace', value: null };

/** Removes the server without Codex's help. If it stayed, Codex would warn at every start that it cannot run it. */
export async function removeServerFromFile(home: string): Promise<void> {
  const file = join(home, 'config.toml');
  const text = await readFile(file, 'utf8').catch(ignoreMissingFile);
  const left = text?.replace(TABLES, '');
  if (left !== undefined && left !== text) await writeFile(file, left);
}
