import { CommandHandler, type ICommandHandler } from '@nestjs/cqrs';
import type { Answer } from '#contract';
import { cancelJob, type Decision, type JobId } from '#domain';
import { SessionWriter } from '#session-store';
import { hasScope } from '../../platform/access/authorization.js';
import { SessionCommand } from '../../platform/cqrs/bus.js';
import { JobPresenter } from './job-presenter.js';

export class CancelJob extends SessionCommand<{ id: JobId }, Answer<'Job'>> {}

@CommandHandler(CancelJob)
export class CancelJobHandler implements ICommandHandler<CancelJob> {
  constructor(
    private readonly writer: SessionWriter,
    private readonly presenter: JobPresenter,
  ) {}

  execute({ input }: CancelJob): Promise<Answer<'Job'>> {
    const decision: Decision = (change) => cancelJob(change, input.request.id);
    return this.writer.execute(input, decision, async (result) => {
      const job = await this.presenter.after(result);
      return hasScope(input, 'read') ? job : { ...job, summary: null };
    });
  }
}
