import { createRequire } from 'node:module';
import { Command } from 'commander';
import { addBranchCommands } from './commands/branches.js';
import { addCheckpointCommands } from './commands/checkpoints.js';
import { addCloseCommand } from './commands/close.js';
import { addCompactCommand } from './commands/compact.js';
import { addEffectCommands } from './commands/effects.js';
import { addEventCommands } from './commands/events.js';
import { addExportCommand } from './commands/export.js';
import { addHistoryCommands } from './commands/history.js';
import { addHostCommands } from './commands/hosts.js';
import { addImportCommand } from './commands/import.js';
import { addJobCommands } from './commands/jobs.js';
import { addMcpCommand } from './commands/mcp.js';
import { addMergeCommand } from './commands/merges.js';
import { addMessageCommands } from './commands/messages.js';
import { addProjectionsCommands } from './commands/projections.js';
import { addResumeCommand } from './commands/resume.js';
import { addServeCommand } from './commands/serve.js';
import { addSessionsCommands } from './commands/sessions.js';
import { addTokenCommand } from './commands/token.js';
import { addVerifyCommand } from './commands/verify.js';
import { addDemoCommand } from './demo/demo.js';
import { addEngineOptions } from './engine-options.js';
import { EXIT_CODES_HELP, usageErrorAsJson } from './failure.js';
import { addGlobalOptions } from './options.js';

const { version } = createRequire(import.meta.url)('anabranch/package.json') as { version: string };

export const program = new Command('anabranch')
  .description('Version control for AI-agent sessions: checkpoint, fork, restore and merge.')
  .version(version)
  .configureHelp({ showGlobalOptions: true })
  .addHelpText('after', EXIT_CODES_HELP)
  .configureOutput({
    outputError: (text, write) =>
      write(process.argv.includes('--json') ? usageErrorAsJson(text) : text),
  })
  .exitOverride();

addGlobalOptions(program);
addDemoCommand(program);
addServeCommand(program);
addImportCommand(program);
addExportCommand(program);
addMessageCommands(program);
const session = program.command('session').description('fork, switch, list and merge branches');
addBranchCommands(session);
addCheckpointCommands(program, session);
addMergeCommand(session);
for (const parent of [program, session]) {
  addCompactCommand(parent);
  addCloseCommand(parent);
}
addResumeCommand(program);
addJobCommands(program);
addEffectCommands(program);
addHistoryCommands(program);
addEventCommands(program);
addVerifyCommand(program);
addSessionsCommands(program);
addTokenCommand(program);
addMcpCommand(program);
addHostCommands(program);
addProjectionsCommands(program);
addEngineOptions(program);
