import { Module } from '@nestjs/common';
import { MessagesModule } from '../messages/messages.module.js';
import { ExportBundleHandler } from './export-bundle.query.js';
import { ExportTranscriptHandler } from './export.query.js';
import { ExportsController } from './exports.controller.js';

@Module({
  imports: [MessagesModule],
  controllers: [ExportsController],
  providers: [ExportBundleHandler, ExportTranscriptHandler],
})
export class ExportsModule {}
