// Codex runs this file as an MCP server. Its code is in the anabranch package, which commands.json names.

import { readFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { fileURLToPath } from 'node:url';

const commands = new URL('commands.json', import.meta.url);
const { code, hook } = JSON.parse(readFileSync(commands, 'utf8'));
const { serveTools } = await import(new URL('plugin/tool-server.js', code));
serveTools(dirname(dirname(fileURLToPath(commands))), hook);
