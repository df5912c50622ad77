import { Module } from '@nestjs/common';
import { JobPresenter } from './job-presenter.js';
import { JobWorker } from '../summaries/job-worker.js';
import { JobWriter } from '../summaries/summary-writer.js';
import { JobSaga } from '../../sagas/summarizer.saga.js';
import { AbandonJobHandler, CancelJobHandler, RunJobHandler } from './jobs.commands.js';
import { JobsController } from './jobs.controller.js';
import { GetJobHandler, ListJobsHandler } from './jobs.queries.js';
import { MaterialReader } from '../summaries/material.js';

@Module({
  controllers: [JobsController],
  providers: [
    MaterialReader,
    JobWriter,
    JobPresenter,
    JobWorker,
    JobSaga,
    CancelJobHandler,
    RunJobHandler,
    AbandonJobHandler,
    GetJobHandler,
    ListJobsHandler,
  ],
  exports: [JobPresenter, MaterialReader],
})
export class JobsModule {}
