import { Option, type Command } from 'commander';
import type { MergeOptions } from '#client';
import { invoke } from '../../invocation.js';
import { collect, withWriteOptions, type WriteOptions } from '../../options.js';
import { summaryIn, withSummaryOptions, type SummaryOptions } from '../../summary-options.js';
import { follow } from '../../waiting.js';

/** Most flags are fields of the request under the same name, and are passed on as they are. */
interface MergeFlags extends MergeOptions, WriteOptions, SummaryOptions {
  readonly into?: string;
  readonly summarize?: true;
  readonly entry?: string[];
}

export function addMergeCommand(parent: Command): void {
  const merge = withWriteOptions(parent.command('merge'))
    .description('bring what is new on other branches into this one')
    .argument('<source...>', 'branches, or other refs')
    .addOption(new Option('--into <branch>', 'the same as --branch').conflicts('branch'))
    .option('--summarize', 'land one summary; without it, the messages themselves');

  withSummaryOptions(merge)
    .option('--add-ledger', 'append the ledger to your own summary')
    .option('--check-summary', "check your own summary as a model's, and append the ledger")
    .option('--entry <id>', 'only this message; may be repeated', collect)
    .option('--preview', 'show what would land, and land nothing')
    .option('--archive', 'then archive the sources')
    .action(async (sources: string[], flags: MergeFlags, command: Command) => {
      const { into, summarize, entry: entries, summaryFile, ...options } = flags;
      const summary = await summaryIn(flags);
      const isSummarized = (summarize ?? summary ?? options.instructions) !== undefined;
      await invoke(command, async (run) => {
        const session = await run.session();
        const job = await session.merge(sources, {
          ...options,
          branch: into ?? options.branch,
          strategy: isSummarized ? 'summarize' : 'verbatim',
          summary,
          entries,
        });
        await follow(run, session, job);
      });
    });
}
