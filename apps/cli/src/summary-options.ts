import { Option, type Command } from 'commander';
import { readText } from './input.js';

export interface SummaryOptions {
  readonly summary?: string;
  readonly summaryFile?: string;
  readonly instructions?: string;
}

export function withSummaryOptions(command: Command): Command {
  return command
    .option('--summary <text>', 'land your own summary')
    .addOption(
      new Option(
        '--summary-file <file>',
        'the same, from a file or - for standard input',
      ).conflicts('summary'),
    )
    .option('--instructions <text>', 'what the model should attend to');
}

export async function summaryIn(options: SummaryOptions): Promise<string | undefined> {
  if (options.summaryFile === undefined) return options.summary;
  return (await readText(options.summaryFile)).replaceAll('\r\n', '\n').trim();
}
