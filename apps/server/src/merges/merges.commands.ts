import { Inject } from '@nestjs/common';
import { Command, CommandHandler, type ICommandHandler } from '@nestjs/cqrs';
import type { Answer } from '#api';
import { CALLER, cancelJob, requestMerge, type JobId } from '#domain';
import { bodyOf, SessionRepository } from '#repository';
import type { Summarizer } from '#summarizer';
import { SessionCommand } from '../engine/bus.js';
import { JobPresenter } from './job-presenter.js';
import { JobWorker, SUMMARIZER } from './job-worker.js';
import type { MergeDto } from './merges.dto.js';
import { formatOfTarget, newSummary } from './summaries.js';

export class Merge extends SessionCommand<MergeDto, Answer<'Job'>> {}
export class CancelJob extends SessionCommand<JobId, Answer<'Job'>> {}

abstract class WorkerCommand extends Command<void> {
  constructor(
    readonly key: string,
    readonly job: JobId,
  ) {
    super();
  }
}

export class RunJob extends WorkerCommand {}
export class AbandonJob extends WorkerCommand {}

@CommandHandler(Merge)
export class MergeHandler implements ICommandHandler<Merge> {
  constructor(
    private readonly sessions: SessionRepository,
    private readonly presenter: JobPresenter,
    @Inject(SUMMARIZER) private readonly summarizer: Summarizer,
  ) {}

  async execute({ key, caller, input }: Merge): Promise<Answer<'Job'>> {
    const { summary, instructions, ...request } = input;
    const executed = await this.sessions.execute(key, caller, (change) =>
      requestMerge(change, {
        ...request,
        summary:
          summary === undefined
            ? undefined
            : newSummary(CALLER, summary, formatOfTarget(change.session, input.branch)),
        instructions: instructions === undefined ? undefined : bodyOf(JSON.stringify(instructions)),
        modelConfigured: this.summarizer.isModel,
      }),
    );
    return this.presenter.after(executed);
  }
}

@CommandHandler(CancelJob)
export class CancelJobHandler implements ICommandHandler<CancelJob> {
  constructor(
    private readonly sessions: SessionRepository,
    private readonly presenter: JobPresenter,
  ) {}

  async execute({ key, caller, input: id }: CancelJob): Promise<Answer<'Job'>> {
    return this.presenter.after(
      await this.sessions.execute(key, caller, (change) => cancelJob(change, id)),
    );
  }
}

@CommandHandler(RunJob)
export class RunJobHandler implements ICommandHandler<RunJob> {
  constructor(private readonly worker: JobWorker) {}

  execute({ key, job }: RunJob): Promise<void> {
    this.worker.wake(key, job);
    return Promise.resolve();
  }
}

@CommandHandler(AbandonJob)
export class AbandonJobHandler implements ICommandHandler<AbandonJob> {
  constructor(private readonly worker: JobWorker) {}

  execute({ key, job }: AbandonJob): Promise<void> {
    this.worker.abandon(key, job);
    return Promise.resolve();
  }
}
