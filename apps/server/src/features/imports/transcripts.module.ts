import { Module } from '@nestjs/common';
import { ExportBundleHandler, ImportBundleHandler } from './bundles.js';
import { ExportTranscriptHandler } from '../exports/export.query.js';
import { ImportTranscriptHandler } from './import.command.js';
import { TranscriptsController } from './transcripts.controller.js';

@Module({
  controllers: [TranscriptsController],
  providers: [
    ImportBundleHandler,
    ExportBundleHandler,
    ExportTranscriptHandler,
    ImportTranscriptHandler,
  ],
})
export class TranscriptsModule {}
