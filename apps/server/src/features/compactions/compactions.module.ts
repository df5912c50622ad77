import { Module } from '@nestjs/common';
import { JobsModule } from '../jobs/jobs.module.js';
import { CompactHandler } from './compact.command.js';
import { CompactionsController } from './compactions.controller.js';

@Module({
  imports: [JobsModule],
  controllers: [CompactionsController],
  providers: [CompactHandler],
})
export class CompactionsModule {}
