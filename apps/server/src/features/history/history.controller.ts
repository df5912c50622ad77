import { Controller, Param, Query } from '@nestjs/common';
import type { Answer } from '#contract';
import type { SessionReach } from '#session-store';
import { READ, READ_BRANCH } from '../../platform/access/authorization.js';
import { Reached } from '../../platform/access/reach.js';
import { BusController } from '../../platform/cqrs/bus.js';
import { RefQuery } from '../../platform/http/common.dto.js';
import { Route, SESSION } from '../../platform/http/route.js';
import { DiffQuery, GraphQuery, HistoryQuery, LogQuery, TranscriptQuery } from './history.dto.js';
import { GetLog, VerifyLog } from './log.queries.js';
import { GetBlame, GetReplay } from './provenance.queries.js';
import { GetTranscript } from './transcript.query.js';
import { GetDiff, GetEntry, GetGraph, GetHistory } from './tree.queries.js';

@Controller(SESSION)
export class HistoryController extends BusController {
  @Route('GET', 'history', {
    summary: "A path's entries, newest first",
    needs: READ_BRANCH,
    query: HistoryQuery,
    answer: 'EntryPage',
  })
  getHistory(
    @Reached() reach: SessionReach,
    @Query() query: HistoryQuery,
  ): Promise<Answer<'EntryPage'>> {
    return this.queries.execute(new GetHistory(reach, query));
  }

  @Route('GET', 'transcript', {
    summary: 'Any page of a conversation, in one shape for all formats, to show to a person',
    needs: READ_BRANCH,
    query: TranscriptQuery,
    answer: 'Transcript',
  })
  getTranscript(
    @Reached() reach: SessionReach,
    @Query() query: TranscriptQuery,
  ): Promise<Answer<'Transcript'>> {
    return this.queries.execute(new GetTranscript(reach, query));
  }

  @Route('GET', 'entries/:id', { summary: 'One entry', needs: READ_BRANCH, answer: 'Entry' })
  getEntry(@Reached() reach: SessionReach, @Param('id') id: string): Promise<Answer<'Entry'>> {
    return this.queries.execute(new GetEntry(reach, id));
  }

  @Route('GET', 'graph', {
    summary: "The session's tree",
    needs: READ,
    query: GraphQuery,
    answer: 'Graph',
  })
  getGraph(@Reached() reach: SessionReach, @Query() query: GraphQuery): Promise<Answer<'Graph'>> {
    return this.queries.execute(new GetGraph(reach, query));
  }

  @Route('GET', 'diff', {
    summary: 'What two refs have done since they parted',
    needs: READ_BRANCH,
    query: DiffQuery,
    answer: 'Diff',
  })
  getDiff(@Reached() reach: SessionReach, @Query() query: DiffQuery): Promise<Answer<'Diff'>> {
    return this.queries.execute(new GetDiff(reach, query));
  }

  @Route('GET', 'log', {
    summary: "The session's events, oldest first",
    needs: READ_BRANCH,
    query: LogQuery,
    answer: 'EventPage',
  })
  getLog(@Reached() reach: SessionReach, @Query() query: LogQuery): Promise<Answer<'EventPage'>> {
    return this.queries.execute(new GetLog(reach, query));
  }

  @Route('GET', 'replay', {
    summary: "The session's events, oldest first, each with what it did to its branch",
    needs: READ_BRANCH,
    query: LogQuery,
    answer: 'StepPage',
  })
  getReplay(@Reached() reach: SessionReach, @Query() query: LogQuery): Promise<Answer<'StepPage'>> {
    return this.queries.execute(new GetReplay(reach, query));
  }

  @Route('GET', 'blame', {
    summary: 'Who wrote each message of a context, and where, through merges and compactions',
    needs: READ_BRANCH,
    query: RefQuery,
    answer: 'Blame',
  })
  getBlame(@Reached() reach: SessionReach, @Query() query: RefQuery): Promise<Answer<'Blame'>> {
    return this.queries.execute(new GetBlame(reach, query));
  }

  @Route('GET', 'verify', {
    summary: 'Check the hash chain and every body against the store',
    needs: READ,
    answer: 'Verification',
  })
  verify(@Reached() reach: SessionReach): Promise<Answer<'Verification'>> {
    return this.queries.execute(new VerifyLog(reach));
  }
}
