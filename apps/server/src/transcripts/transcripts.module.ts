import { Module } from '@nestjs/common';
import { ExportTranscriptHandler } from './export.query.js';
import { ImportTranscriptHandler } from './import.command.js';
import { TranscriptsController } from './transcripts.controller.js';

@Module({
  controllers: [TranscriptsController],
  providers: [ExportTranscriptHandler, ImportTranscriptHandler],
})
export class TranscriptsModule {}
