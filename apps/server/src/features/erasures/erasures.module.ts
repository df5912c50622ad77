import { Module } from '@nestjs/common';
import { JobsModule } from '../jobs/jobs.module.js';
import { EraseHandler } from './erase.command.js';
import { ErasuresController } from './erasures.controller.js';

@Module({ imports: [JobsModule], controllers: [ErasuresController], providers: [EraseHandler] })
export class ErasuresModule {}
