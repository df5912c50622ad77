import { Option, type Command } from 'commander';
import { invokeOnSession } from '../../invocation.js';
import { targetIn, wholeNumber, withWriteOptions, type WriteOptions } from '../../options.js';
import { summaryIn, withSummaryOptions, type SummaryOptions } from '../../summary-options.js';
import { follow } from '../../waiting.js';

interface CompactOptions extends WriteOptions, SummaryOptions {
  readonly keepTokens?: number;
  readonly keepFrom?: string;
}

export function addCompactCommand(parent: Command): void {
  withSummaryOptions(withWriteOptions(parent.command('compact')))
    .description("put a summary in place of the older part of a branch's context")
    .option(
      '--keep-tokens <n>',
      'keep the newest messages that fit; if absent, a quarter',
      wholeNumber,
    )
    .addOption(
      new Option('--keep-from <ref>', 'keep this entry and all after it').conflicts('keepTokens'),
    )
    .action(async (options: CompactOptions, command: Command) => {
      const { keepTokens, keepFrom, instructions } = options;
      const summary = await summaryIn(options);
      await invokeOnSession(command, async (run, session) => {
        const job = await session.compact({
          ...targetIn(options),
          keepTokens,
          keepFrom,
          summary,
          instructions,
        });
        await follow(run, session, job);
      });
    });
}
