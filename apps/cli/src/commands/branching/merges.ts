import { Option, type Command } from 'commander';
import { invoke } from '../../invocation.js';
import { collect, fencesIn, withWriteOptions, type WriteOptions } from '../../options.js';
import { summaryIn, withSummaryOptions, type SummaryOptions } from '../../summary-options.js';
import { follow } from '../../waiting.js';

interface MergeOptions extends WriteOptions, SummaryOptions {
  readonly into?: string;
  readonly summarize?: true;
  readonly addLedger?: true;
  readonly checkSummary?: true;
  readonly entry?: string[];
  readonly preview?: true;
  readonly archive?: true;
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
    .action(async (sources: string[], options: MergeOptions, command: Command) => {
      const { summarize, instructions, entry: entries, preview, archive } = options;
      const summary = await summaryIn(options);
      await invoke(command, async (run) => {
        const session = await run.session();
        const job = await session.merge(sources, {
          ...fencesIn(options),
          branch: options.into ?? options.branch,
          strategy: (summarize ?? summary ?? instructions) === undefined ? 'verbatim' : 'summarize',
          summary,
          addLedger: options.addLedger,
          checkSummary: options.checkSummary,
          instructions,
          entries,
          preview,
          archive,
        });
        await follow(run, session, job);
      });
    });
}
