import type { Command } from 'commander';
import { usageError } from '#terminal';
import { allowedDataRules } from '../../engine-options.js';
import { invoke, type Invocation } from '../../invocation.js';
import { exitWhenOutputCloses, warn } from '../../output.js';

const EXIT_DELAY_MS = 1000;

async function serveTools(run: Invocation, command: Command): Promise<void> {
  const { branch } = command.opts<{ branch?: string }>();
  // Read only once, so that "sessions use" in another terminal cannot switch a running agent to another session.
  const session = run.settings.session ?? (await run.current.get());
  if (session === '' || branch === '') throw usageError('--session or --branch is empty.');
  if (session === undefined && branch !== undefined)
    throw usageError('--branch is a branch of the default session. Give --session too.');

  const { serveOnStdio } = await import('#mcp');
  exitWhenOutputCloses();
  await serveOnStdio(
    { client: run.client, session, branch, allowedDataRules: allowedDataRules(command) },
    // Print only the error's name, because its message may quote the conversation.
    ({ name }) => warn(`A message could not be handled as MCP (${name}).`),
  );
}

export function addMcpCommand(program: Command): void {
  program
    .command('mcp')
    .description('serve tools for an agent, by MCP on standard input and output')
    .option('-b, --branch <name>', 'the branch of calls that name none; if absent, the active one')
    .action(async (_: object, command: Command) => {
      await invoke(command, (run) => serveTools(run, command));
      // Force the exit, since a call that the host has cancelled may still be waiting for the server.
      setTimeout(() => process.exit(), EXIT_DELAY_MS).unref();
    });
}
