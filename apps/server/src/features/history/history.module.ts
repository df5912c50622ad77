import { Module } from '@nestjs/common';
import { EntryPresenter } from './entry-presenter.js';
import { HistoryController } from './history.controller.js';
import { GetLogHandler, VerifyLogHandler } from './log.queries.js';
import { GetBlameHandler, GetReplayHandler } from './provenance.queries.js';
import { GetTranscriptHandler } from './transcript.query.js';
import {
  GetDiffHandler,
  GetEntryHandler,
  GetGraphHandler,
  GetHistoryHandler,
} from './tree.queries.js';

@Module({
  controllers: [HistoryController],
  providers: [
    EntryPresenter,
    GetLogHandler,
    GetReplayHandler,
    GetBlameHandler,
    VerifyLogHandler,
    GetHistoryHandler,
    GetTranscriptHandler,
    GetEntryHandler,
    GetGraphHandler,
    GetDiffHandler,
  ],
})
export class HistoryModule {}
