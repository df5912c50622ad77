import { Module } from '@nestjs/common';
import { JobsModule } from '../jobs/jobs.module.js';
import { MergeHandler } from './merge.command.js';
import { MergesController } from './merges.controller.js';

@Module({ imports: [JobsModule], controllers: [MergesController], providers: [MergeHandler] })
export class MergesModule {}
