import type { Command } from 'commander';
import { usageError } from '#terminal';
import { invoke, type Invocation } from '../../invocation.js';
import { endWithOutput, warn } from '../../output.js';

const LINGER_MS = 1000;

/** Resolves when the host has closed standard input. */
async function serveTools(run: Invocation, branch: string | undefined): Promise<void> {
  // Read once: another terminal's "sessions use" must not redirect an agent at work.
  const session = run.settings.session ?? (await run.current.get());
  if (session === '' || branch === '') throw usageError('--session or --branch is empty.');
  if (session === undefined && branch !== undefined)
    throw usageError('--branch is a branch of the default session. Give --session too.');

  const [{ createMcpServer }, { serveStdio, StdioServerTransport }] = await Promise.all([
    import('#mcp'),
    import('@modelcontextprotocol/server/stdio'),
  ]);
  endWithOutput();
  const transport = new StdioServerTransport();
  serveStdio(() => createMcpServer({ client: run.client, session, branch }), {
    transport,
    // The error's own message can quote what was sent.
    onerror: ({ name }) => warn(`A message could not be handled as MCP (${name}).`),
  });
  const { onclose } = transport;
  await new Promise<void>((resolve) => {
    transport.onclose = () => {
      onclose?.();
      resolve();
    };
  });
}

export function addMcpCommand(program: Command): void {
  program
    .command('mcp')
    .description('serve tools for an agent, by MCP on standard input and output')
    .option('-b, --branch <name>', 'the branch of calls that name none; if absent, the active one')
    .action(async ({ branch }: { branch?: string }, command: Command) => {
      await invoke(command, (run) => serveTools(run, branch));
      // A call that still waits for a server has nobody left to answer.
      setTimeout(() => process.exit(), LINGER_MS).unref();
    });
}
