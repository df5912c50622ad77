import type { Command } from 'commander';
import { AnabranchError } from '#client';
import { readText } from '../input.js';
import { invoke } from '../invocation.js';
import { setting } from '../options.js';
import { printLines } from '../output.js';
import { plain } from '../render/text.js';
import { install, uninstall } from './install.js';

interface Destinations {
  readonly url?: string;
  readonly esdbUrl?: string;
  readonly redisUrl?: string;
  readonly llmProvider?: string;
  readonly allowDataRules?: string;
}

/** Rules that Claude Code has not learnt count as a rule, named `unknown`. */
function checkDataRules(rules: readonly string[] = ['unknown'], options: Destinations): void {
  const { url, esdbUrl, redisUrl, llmProvider, allowDataRules = '' } = options;
  const allowed = allowDataRules.split(',').map((name) => name.trim());
  const inForce = rules.filter((rule) => !allowed.includes(rule));
  if (inForce.length === 0 || (url ?? esdbUrl ?? redisUrl ?? llmProvider) === undefined) return;
  throw new AnabranchError(
    'forbidden',
    `This conversation's data rules (${inForce.join(', ')}) keep it on this machine, so nothing was sent. If your server and summariser may hold it, set ANABRANCH_ALLOW_DATA_RULES=${rules.join(',')}.`,
  );
}

export function addClaudeCodeCommands(program: Command): void {
  const parent = program.command('claude-code').description('install the plugin for Claude Code');
  const report = (folder: string, line: string): void =>
    printLines([program.opts().json ? JSON.stringify({ folder }) : line]);

  parent
    .command('install')
    .description('add /checkpoint and /session to Claude Code, or update them')
    .action(async () => {
      const folder = await install();
      report(folder, `Installed in ${plain(folder)}. Start Claude Code, and try: /session`);
    });

  parent
    .command('uninstall')
    .description('remove the plugin; what it saved stays')
    .action(async () => {
      const folder = await uninstall();
      report(folder, `Removed ${plain(folder)}.`);
    });

  parent
    .command('hook', { hidden: true })
    .addOption(setting('--allow-data-rules <names>', 'send conversations under these rules'))
    .action(async (_: object, command: Command) => {
      // Loaded late, so that other commands do not wait for zod.
      const { requestIn } = await import('./protocol.js');
      const { handle } = await import('./events.js');
      const request = requestIn(await readText('-'));
      checkDataRules(request.dataRules, command.optsWithGlobals<Destinations>());
      await invoke(command, async (run) => {
        const { lines, ...more } = await handle(run, request);
        printLines([JSON.stringify({ text: lines.join('\n'), ...more })]);
      });
    });
}
