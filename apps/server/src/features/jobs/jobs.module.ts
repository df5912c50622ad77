import { Module } from '@nestjs/common';
import { WorkersModule } from '../workers/workers.module.js';
import { CancelJobHandler } from './cancel-job.command.js';
import { JobPresenter } from './job-presenter.js';
import { JobsController } from './jobs.controller.js';
import { GetJobHandler, ListJobsHandler } from './jobs.queries.js';

@Module({
  imports: [WorkersModule],
  controllers: [JobsController],
  providers: [JobPresenter, CancelJobHandler, GetJobHandler, ListJobsHandler],
  exports: [JobPresenter],
})
export class JobsModule {}
