import { Module } from '@nestjs/common';
import { JobsModule } from '../jobs/jobs.module.js';
import { Briefings } from './briefings.js';
import { ResumeController } from './resume.controller.js';
import { GetBriefingHandler, GetResumeHandler } from './resume.queries.js';

@Module({
  imports: [JobsModule],
  controllers: [ResumeController],
  providers: [Briefings, GetBriefingHandler, GetResumeHandler],
})
export class ResumeModule {}
