import type { Command } from 'commander';
import { actorLabel } from '#client';
import { purposeOf, renderJob, shortTime, table, type ListOptions } from '#terminal';
import { invokeOnSession } from '../../invocation.js';
import { withListOptions } from '../../options.js';
import { follow } from '../../waiting.js';

export function addJobCommands(program: Command): void {
  const parent = program
    .command('job')
    .description('list, show and cancel merges, compactions, notes, digests and erasures');

  withListOptions(parent.command('list'))
    .description("list the session's jobs")
    .action((options: ListOptions, command: Command) =>
      invokeOnSession(command, async (run, session) => {
        await run.printList(
          options,
          (page) => session.jobs(page),
          (jobs) =>
            table(
              ['JOB', 'STATUS', 'TO', 'HOW', 'BY', 'WHEN'],
              jobs.map((job) => [
                job.id,
                job.status,
                purposeOf(job),
                job.summarizer ?? job.strategy,
                job.automatic ? 'policy' : actorLabel(job.requestedBy),
                shortTime(job.requestedAt),
              ]),
              'No jobs.',
            ),
        );
      }),
    );

  parent
    .command('show')
    .description('show a job')
    .argument('<id>')
    .option('--wait', 'wait for it; with no server, this also finishes an interrupted one')
    .action((id: string, options: { wait?: true }, command: Command) =>
      invokeOnSession(command, async (run, session) => {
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
      invokeOnSession(command, async (run, session) =>
        run.print(await session.cancelJob(id), renderJob),
      ),
    );
}
