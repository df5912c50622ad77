import { Module } from '@nestjs/common';
import { JobQueue } from './job-queue.js';
import { MaterialReader } from './material.js';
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
    MaterialReader,
    SummaryWriter,
    SummarizeHandler,
    AbortSummaryHandler,
    ClaimJobHandler,
    RenewLeaseHandler,
    ReleaseJobHandler,
    ReportSummaryHandler,
    ReportFailureHandler,
  ],
  exports: [JobQueue, MaterialReader],
})
export class SummariesModule {}
