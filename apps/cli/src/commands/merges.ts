import { Option, type Command } from 'commander';
import type { Job, Session } from '#client';
import { exitCodeOf } from '../failure.js';
import { invoke, type Invocation } from '../invocation.js';
import {
  collect,
  fencesIn,
  withListOptions,
  withSummarizerOptions,
  withWriteOptions,
  type ListOptions,
  type WriteOptions,
} from '../options.js';
import { renderJob } from '../render/jobs.js';
import { colors, shortTime, table } from '../render/text.js';

interface MergeOptions extends WriteOptions {
  readonly into?: string;
  readonly summarize?: true;
  readonly summary?: string;
  readonly instructions?: string;
  readonly entry?: string[];
  readonly preview?: true;
  readonly archive?: true;
}

async function follow(run: Invocation, session: Session, started: Job): Promise<void> {
  if (process.stderr.isTTY && ['pending', 'running'].includes(started.status)) {
    process.stderr.write(colors.dim(`Writing the summary (job ${started.id})…\n`));
  }
  const job = await session.settled(started);
  run.print(job, renderJob);
  if (job.status === 'failed' || job.status === 'cancelled')
    process.exitCode = exitCodeOf(job.error?.code ?? '');
}

export function addMergeCommands(program: Command, sessionCommand: Command): void {
  const merge = withWriteOptions(sessionCommand.command('merge'))
    .description('bring what is new on other branches into this one')
    .argument('<source...>', 'branches, or other refs')
    .addOption(new Option('--into <branch>', 'the same as --branch').conflicts('branch'))
    .option('--summarize', 'land one summary; without it, the messages themselves')
    .addOption(new Option('--summary <text>', 'land your own summary').implies({ summarize: true }))
    .addOption(
      new Option('--instructions <text>', 'what the model should attend to').implies({
        summarize: true,
      }),
    )
    .option('--entry <id>', 'only this message; may be repeated', collect)
    .option('--preview', 'show what would land, and land nothing')
    .option('--archive', 'then archive the sources');

  withSummarizerOptions(merge).action(
    (sources: string[], options: MergeOptions, command: Command) =>
      invoke(command, async (run) => {
        const { summary, instructions, entry: entries, preview, archive } = options;
        const session = await run.session();
        const job = await session.merge(sources, {
          ...fencesIn(options),
          branch: options.into ?? options.branch,
          strategy: options.summarize ? 'summarize' : 'verbatim',
          summary,
          instructions,
          entries,
          preview,
          archive,
        });
        await follow(run, session, job);
      }),
  );

  const parent = program.command('job').description('list, show and cancel merges');

  withListOptions(parent.command('list'))
    .description("list the session's jobs")
    .action((options: ListOptions, command: Command) =>
      invoke(command, async (run) => {
        const session = await run.session();
        await run.printList(
          options,
          (page) => session.jobs(page),
          (jobs) =>
            table(
              ['JOB', 'STATUS', 'SOURCES', 'INTO', 'HOW', 'BY', 'WHEN'],
              jobs.map((job) => [
                job.id,
                job.status,
                job.sourceRefs.join(', '),
                job.branch,
                job.summarizer ?? job.strategy,
                job.requestedBy.id,
                shortTime(job.requestedAt),
              ]),
              'No jobs.',
            ),
        );
      }),
    );

  const show = parent
    .command('show')
    .description('show a job')
    .argument('<id>')
    .option('--wait', 'wait for it; with no server, this also finishes an interrupted one');
  withSummarizerOptions(show).action((id: string, options: { wait?: true }, command: Command) =>
    invoke(command, async (run) => {
      const session = await run.session();
      const job = await session.job(id);
      if (options.wait) await follow(run, session, job);
      else run.print(job, renderJob);
    }),
  );

  parent
    .command('cancel')
    .description('cancel a job that has not ended')
    .argument('<id>')
    .action((id: string, _: object, command: Command) =>
      invoke(command, async (run) =>
        run.print(await (await run.session()).cancelJob(id), renderJob),
      ),
    );
}
