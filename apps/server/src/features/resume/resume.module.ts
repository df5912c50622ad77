import { Module } from '@nestjs/common';
import { SummariesModule } from '../summaries/summaries.module.js';
import { Briefings } from './briefings.js';
import { ExtractiveSummaries } from './extractive-summaries.js';
import { ResumeController } from './resume.controller.js';
import { GetBriefingHandler } from './get-briefing.query.js';
import { GetResumeHandler } from './get-resume.query.js';

@Module({
  imports: [SummariesModule],
  controllers: [ResumeController],
  providers: [Briefings, ExtractiveSummaries, GetBriefingHandler, GetResumeHandler],
})
export class ResumeModule {}
