import { Module } from '@nestjs/common';
import { ExtractiveSummarizer, LlmSummarizer, type Summarizer } from '#summarizer';
import { Settings } from '../settings/settings.js';
import { JobPresenter } from './job-presenter.js';
import { JobWorker, SUMMARIZER } from './job-worker.js';
import { MergeSaga } from './merge.saga.js';
import {
  AbandonJobHandler,
  CancelJobHandler,
  MergeHandler,
  RunJobHandler,
} from './merges.commands.js';
import { MergesController } from './merges.controller.js';
import { GetJobHandler, ListJobsHandler } from './merges.queries.js';

const summarizerFor = ({ llm }: Settings): Summarizer =>
  llm ? new LlmSummarizer(llm) : new ExtractiveSummarizer();

@Module({
  controllers: [MergesController],
  providers: [
    { provide: SUMMARIZER, useFactory: summarizerFor, inject: [Settings] },
    JobPresenter,
    JobWorker,
    MergeSaga,
    MergeHandler,
    CancelJobHandler,
    RunJobHandler,
    AbandonJobHandler,
    GetJobHandler,
    ListJobsHandler,
  ],
})
export class MergesModule {}
