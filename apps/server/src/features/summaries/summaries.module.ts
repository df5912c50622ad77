import { Module } from '@nestjs/common';
import { SummaryInputReader } from './summary-input.js';
import { SummaryWriter } from './summary-writer.js';

@Module({
  providers: [SummaryInputReader, SummaryWriter],
  exports: [SummaryInputReader, SummaryWriter],
})
export class SummariesModule {}
