// Codex runs this file for each of Anabranch's hooks. It must not fail, even if the package was moved or removed.

import { readFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { json } from 'node:stream/consumers';
import { fileURLToPath } from 'node:url';

const commands = new URL('commands.json', import.meta.url);
const home = dirname(dirname(fileURLToPath(commands)));

let input, output;
try {
  input = await json(process.stdin);
  const { code, hook } = JSON.parse(readFileSync(commands, 'utf8'));
  const { relay } = await import(new URL('plugin/relay.js', code));
  output = await relay(input, home, hook);
} catch (error) {
  const reason = `Anabranch could not run (${error.code ?? error.name}), so nothing is saved. If you have moved it, run "anabranch codex install" again.`;
  const isCommand = /^\s*\/(checkpoint|session)(\s|$)/.test(input?.prompt ?? '');
  output = isCommand ? { decision: 'block', reason } : { systemMessage: reason };
}
process.stdout.write(JSON.stringify(output));
