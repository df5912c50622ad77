import { Module } from '@nestjs/common';
import { SummariesModule } from '../summaries/summaries.module.js';
import { Briefings } from './briefings.js';
import { Quotes } from './quotes.js';
import { ResumeController } from './resume.controller.js';
import { GetBriefingHandler, GetResumeHandler } from './resume.queries.js';

@Module({
  imports: [SummariesModule],
  controllers: [ResumeController],
  providers: [Briefings, Quotes, GetBriefingHandler, GetResumeHandler],
})
export class ResumeModule {}
