import { Module } from '@nestjs/common';
import { JobQueue } from './job-queue.js';
import { SummaryInputReader } from './summary-input.js';
import { AbortSummaryHandler, SummarizeHandler } from './summarize.command.js';
import { SummaryWriter } from './summary-writer.js';
import {
  ClaimJobHandler,
  ReleaseJobHandler,
  RenewLeaseHandler,
  ReportFailureHandler,
  ReportSummaryHandler,
} from './worker.commands.js';

@Module({
  providers: [
    JobQueue,
    SummaryInputReader,
    SummaryWriter,
    SummarizeHandler,
    AbortSummaryHandler,
    ClaimJobHandler,
    RenewLeaseHandler,
    ReleaseJobHandler,
    ReportSummaryHandler,
    ReportFailureHandler,
  ],
  exports: [JobQueue, SummaryInputReader],
})
export class SummariesModule {}
