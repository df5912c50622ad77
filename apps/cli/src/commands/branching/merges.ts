import { Option, type Command } from 'commander';
import type { MergeOptions } from '#client';
import { invoke } from '../../invocation.js';
import { collect, fencesIn, withWriteOptions, type WriteOptions } from '../../options.js';
import { summaryIn, withSummaryOptions, type SummaryOptions } from '../../summary-options.js';
import { follow } from '../../waiting.js';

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
      // The flags include the engine's settings and their secrets, so the request's fields are picked by name.
      const { instructions, addLedger, checkSummary, preview, archive } = flags;
      const summary = await summaryIn(flags);
      const isSummarized = (flags.summarize ?? summary ?? instructions) !== undefined;
      await invoke(command, async (run) => {
        const session = await run.session();
        const job = await session.merge(sources, {
          ...fencesIn(flags),
          branch: flags.into ?? flags.branch,
          strategy: isSummarized ? 'summarize' : 'verbatim',
          summary,
          instructions,
          addLedger,
          checkSummary,
          preview,
          archive,
          entries: flags.entry,
        });
        await follow(run, session, job);
      });
    });
}
