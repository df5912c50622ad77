import type { Command } from 'commander';

export function addClaudeCodeCommands(program: Command): void {
  program.command('claude-code');
}
