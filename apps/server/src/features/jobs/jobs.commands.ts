import { Command, CommandHandler, type ICommandHandler } from '@nestjs/cqrs';
import type { Answer } from '#contract';
import { cancelJob, type JobId } from '#domain';
import { SessionRepository } from '#session-store';
import { SessionCommand } from '../../platform/cqrs/bus.js';
import { JobPresenter } from './job-presenter.js';
import { JobWorker } from '../summaries/job-worker.js';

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
