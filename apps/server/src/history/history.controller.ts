import { Controller, Param, Query } from '@nestjs/common';
import type { Answer } from '#api';
import { BusController } from '../engine/bus.js';
import { Route, SESSION } from '../http/route.js';
import { DiffQuery, GraphQuery, HistoryQuery, LogQuery } from './history.dto.js';
import { GetLog, VerifyLog } from './log.queries.js';
import { GetDiff, GetEntry, GetGraph, GetHistory } from './tree.queries.js';

@Controller(SESSION)
export class HistoryController extends BusController {
  @Route('GET', 'history', {
    summary: "A path's entries, newest first",
    query: HistoryQuery,
    answer: 'EntryPage',
  })
  getHistory(
    @Param('key') key: string,
    @Query() query: HistoryQuery,
  ): Promise<Answer<'EntryPage'>> {
    return this.queries.execute(new GetHistory(key, query));
  }

  @Route('GET', 'entries/:id', { summary: 'One entry', answer: 'Entry' })
  getEntry(@Param('key') key: string, @Param('id') id: string): Promise<Answer<'Entry'>> {
    return this.queries.execute(new GetEntry(key, id));
  }

  @Route('GET', 'graph', { summary: "The session's tree", query: GraphQuery, answer: 'Graph' })
  getGraph(@Param('key') key: string, @Query() query: GraphQuery): Promise<Answer<'Graph'>> {
    return this.queries.execute(new GetGraph(key, query));
  }

  @Route('GET', 'diff', {
    summary: 'What two refs have done since they parted',
    query: DiffQuery,
    answer: 'Diff',
  })
  getDiff(@Param('key') key: string, @Query() query: DiffQuery): Promise<Answer<'Diff'>> {
    return this.queries.execute(new GetDiff(key, query));
  }

  @Route('GET', 'log', {
    summary: "The session's events, oldest first",
    query: LogQuery,
    answer: 'EventPage',
  })
  getLog(@Param('key') key: string, @Query() query: LogQuery): Promise<Answer<'EventPage'>> {
    return this.queries.execute(new GetLog(key, query));
  }

  @Route('GET', 'verify', {
    summary: 'Check the hash chain and every body against the store',
    answer: 'Verification',
  })
  verify(@Param('key') key: string): Promise<Answer<'Verification'>> {
    return this.queries.execute(new VerifyLog(key));
  }
}
