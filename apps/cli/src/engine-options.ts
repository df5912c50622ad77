// The options that configure the engine: tokens, the summariser and the default policy.

import type { Command, Option } from 'commander';
import { usageError } from '#terminal';
import { setting } from './options.js';

const SETTINGS = [
  ['--auth-secret <secret>', 'signs and checks tokens; prefer the variable'],
  ['--auth-jwks-url <url>', "an identity provider's keys"],
  ['--auth-issuer <iss>', 'whose tokens count'],
  ['--auth-audience <aud>', 'whom they must be for; anabranch if absent'],
  ['--llm-provider <name>', 'anthropic or openai-compatible'],
  ['--llm-model <name>', 'the model that writes summaries'],
  ['--llm-base-url <url>', 'such as http://localhost:11434/v1'],
  ['--llm-api-key <key>', 'prefer the variable: others can see flags'],
  ['--llm-use-branch-model [true|false]', "use each branch's own state.model"],
  ['--llm-context-window <tokens>', "the model's window; longer branches are read in parts"],
  ['--llm-timeout-seconds <n>', 'how long one call may take'],
  ['--llm-retries <n>', 'how often a call is tried again'],
  ['--llm-concurrency <n>', 'how many summaries are written at once'],
  ['--allow-data-rules <names>', 'data rules under which a model may still read a session'],
  ['--summary-tokens <n>', 'the most that a summary may take'],
  ['--digests-per-hour <n>', 'the most idle sessions that the model is asked about'],
  ['--job-lease-seconds <n>', "how long a dead worker's job waits"],
  ['--autosave-at <share>', 'of the context window, or off'],
  ['--compact-at <share>', 'of the context window, or off'],
  ['--digest-after <time>', 'without activity, such as 24h, or off'],
  ['--retain-for <time>', 'without activity; then a session is deleted'],
  ['--require-fence [true|false]', 'refuse writes without --if-version or --if-epoch'],
] as const;

const NAMES = new Set(SETTINGS.map(([flags]) => flags.split(' ')[0]));

export const allowedDataRules = (command: Command): string[] =>
  command.opts<{ allowDataRules?: string }>().allowDataRules?.split(/[\s,]+/) ?? [];

/** Whether an option applies even with --url. Only --allow-data-rules does, in the commands that feed a model themselves. */
const appliesLocally = (command: Command, flags: string): boolean =>
  flags.startsWith('--allow-data-rules') && ['hook', 'mcp'].includes(command.name());

function optionOf(flags: string, description: string): Option {
  const option = setting(flags, description);
  return option.optional ? option.preset('true') : option;
}

const isShown = (command: Command, flags: string): boolean =>
  command.name() === 'serve' || appliesLocally(command, flags);

/** The options that a command accepts, and leaves out of its help. A command with subcommands has none. */
export const hiddenEngineOptions = (command: Command): Option[] =>
  SETTINGS.filter(([flags]) => command.commands.length === 0 && !isShown(command, flags)).map(
    ([flags, description]) => optionOf(flags, description).hideHelp(),
  );

/** Adds the options to every command, since any may run the engine in process. Only `serve` shows all in its help. */
export function addEngineOptions(command: Command): void {
  for (const child of command.commands) addEngineOptions(child);
  // Only the command that runs gets its hidden options, because adding them to all would slow every start.
  command.hook('preSubcommand', (_, child) => {
    for (const option of hiddenEngineOptions(child)) child.addOption(option);
  });
  if (command.commands.length > 0) return;
  for (const [flags, description] of SETTINGS)
    if (isShown(command, flags)) command.addOption(optionOf(flags, description));
}

export function refuseEngineFlags(command: Command): void {
  const given = command.options.find(
    (option) =>
      NAMES.has(option.long) &&
      !appliesLocally(command, option.flags) &&
      command.getOptionValueSource(option.attributeName()) === 'cli',
  );
  if (!given) return;
  throw usageError(
    `With --url the server's settings count, so give ${given.long ?? ''} to "anabranch serve".`,
  );
}
