import { Module } from '@nestjs/common';
import { ImportBundleHandler } from './import-bundle.command.js';
import { ImportTranscriptHandler } from './import-transcript.command.js';
import { ImportsController } from './imports.controller.js';

@Module({
  controllers: [ImportsController],
  providers: [ImportBundleHandler, ImportTranscriptHandler],
})
export class ImportsModule {}
