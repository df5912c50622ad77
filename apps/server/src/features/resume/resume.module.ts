import { Module } from '@nestjs/common';
import { JobsModule } from '../jobs/jobs.module.js';
import { Briefings } from './briefings.js';
import { Quotes } from './quotes.js';
import { ResumeController } from './resume.controller.js';
import { GetBriefingHandler, GetResumeHandler } from './resume.queries.js';

@Module({
  imports: [JobsModule],
  controllers: [ResumeController],
  providers: [Briefings, Quotes, GetBriefingHandler, GetResumeHandler],
})
export class ResumeModule {}
