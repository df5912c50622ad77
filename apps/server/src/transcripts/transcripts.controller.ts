import { Body, Controller, Param, Query } from '@nestjs/common';
import type { Answer } from '#api';
import type { Caller } from '#domain';
import { BusController } from '../engine/bus.js';
import { WhoAsks } from '../http/caller.js';
import { Route, SESSION } from '../http/route.js';
import { ExportTranscript } from './export.query.js';
import { ImportTranscript } from './import.command.js';
import { ExportQuery, ImportQuery } from './transcripts.dto.js';

@Controller(SESSION)
export class TranscriptsController extends BusController {
  @Route('POST', 'import', {
    summary: 'Import a JSON array of messages, or a request body',
    query: ImportQuery,
    body: 'file',
    answer: 'Imported',
  })
  importTranscript(
    @Param('key') key: string,
    @WhoAsks() caller: Caller,
    @Query() options: ImportQuery,
    @Body() bytes: Uint8Array,
  ): Promise<Answer<'Imported'>> {
    return this.commands.execute(new ImportTranscript(key, caller, { bytes, options }));
  }

  @Route('GET', 'export', {
    summary: "A path's messages as a JSON file",
    query: ExportQuery,
    answer: 'file',
  })
  exportTranscript(@Param('key') key: string, @Query() query: ExportQuery): Promise<object> {
    return this.queries.execute(new ExportTranscript(key, query));
  }
}
