import { Readable } from 'node:stream';
import { Controller, Param, Query, Req, StreamableFile } from '@nestjs/common';
import type { FastifyRequest } from 'fastify';
import type { Answer } from '#contract';
import type { SessionReach } from '#session-store';
import {
  checkHasScope,
  checkWholeSession,
  READ_BRANCH,
} from '../../platform/access/authorization.js';
import { Reached } from '../../platform/access/reach.js';
import { BusController } from '../../platform/cqrs/bus.js';
import { callerOf, hashBeforeBody } from '../../platform/http/caller.js';
import { Route, SESSION } from '../../platform/http/route.js';
import { Upload } from '../../platform/http/upload.js';
import { ExportBundle, holdsBundle, ImportBundle } from './bundles.js';
import { ExportTranscript } from '../exports/export.query.js';
import { ImportTranscript } from './import.command.js';
import { BUNDLE, ExportQuery, ImportQuery } from './transcripts.dto.js';

@Controller(SESSION)
export class TranscriptsController extends BusController {
  @Route('POST', 'import', {
    summary: "Import a tool's log, a list of messages, a request body or a bundle",
    needs: { scopes: ['write', 'admin'], confines: true },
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
      const isBundle = await holdsBundle(file, options);
      checkHasScope(request, isBundle ? 'admin' : 'write');
      if (isBundle) checkWholeSession(request);
      const Import = isBundle ? ImportBundle : ImportTranscript;
      return await this.commands.execute(new Import(key, caller, { file, options }));
    } finally {
      await file.close();
    }
  }

  @Route('GET', 'export', {
    summary: 'A path as a file, or the whole session as a bundle',
    needs: READ_BRANCH,
    query: ExportQuery,
    answer: 'file',
  })
  async exportTranscript(
    @Reached() reach: SessionReach,
    @Query() query: ExportQuery,
    @Req() request: FastifyRequest,
  ): Promise<StreamableFile> {
    if (query.format === BUNDLE) checkWholeSession(request);
    const Export = query.format === BUNDLE ? ExportBundle : ExportTranscript;
    const { type, pieces } = await this.queries.execute(new Export(reach, query));
    return new StreamableFile(Readable.from(pieces, { objectMode: false }), { type });
  }
}
