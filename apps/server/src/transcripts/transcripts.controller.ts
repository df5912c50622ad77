import { Readable } from 'node:stream';
import { Controller, Param, Query, Req, StreamableFile } from '@nestjs/common';
import type { FastifyRequest } from 'fastify';
import type { Answer } from '#api';
import { BusController } from '../engine/bus.js';
import { callerOf, hashBeforeBody } from '../http/caller.js';
import { Route, SESSION } from '../http/route.js';
import { Upload } from '../http/upload.js';
import { ExportTranscript } from './export.query.js';
import { ImportTranscript } from './import.command.js';
import { ExportQuery, ImportQuery } from './transcripts.dto.js';

@Controller(SESSION)
export class TranscriptsController extends BusController {
  @Route('POST', 'import', {
    summary: "Import a tool's log, a list of messages or a request body",
    query: ImportQuery,
    body: 'file',
    answer: 'Imported',
  })
  async importTranscript(
    @Param('key') key: string,
    @Query() options: ImportQuery,
    @Req() request: FastifyRequest,
  ): Promise<Answer<'Imported'>> {
    const hash = hashBeforeBody(request);
    const file = await Upload.receive(request, hash);
    try {
      const caller = callerOf(request, hash);
      return await this.commands.execute(new ImportTranscript(key, caller, { file, options }));
    } finally {
      await file.close();
    }
  }

  @Route('GET', 'export', {
    summary: 'A path as a file',
    query: ExportQuery,
    answer: 'file',
  })
  async exportTranscript(
    @Param('key') key: string,
    @Query() query: ExportQuery,
  ): Promise<StreamableFile> {
    const { type, pieces } = await this.queries.execute(new ExportTranscript(key, query));
    return new StreamableFile(Readable.from(pieces, { objectMode: false }), { type });
  }
}
