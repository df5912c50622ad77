import { Controller } from '@nestjs/common';
import {
  DiffQuery,
  GraphQuery,
  HistoryQuery,
  LogQuery,
  RefQuery,
  TranscriptQuery,
  type Answer,
} from '#contract';
import type { Streamed } from '#json';
import { READ, READ_BRANCH } from '../../platform/access/authorization.js';
import { BusController } from '../../platform/cqrs/bus.js';
import { Input, Route, SESSION } from '../../platform/http/route.js';
import { GetLog, VerifyLog, type LogPage } from './log.queries.js';
import { GetBlame, GetReplay, type Step } from './provenance.queries.js';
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
  getHistory(@Input() input: GetHistory['input']): Promise<Streamed<Answer<'EntryPage'>>> {
    return this.queries.execute(new GetHistory(input));
  }

  @Route('GET', 'transcript', {
    summary: 'Any page of a conversation, in one shape for all formats, to show to a person',
    needs: READ_BRANCH,
    query: TranscriptQuery,
    answer: 'Transcript',
  })
  getTranscript(@Input() input: GetTranscript['input']): Promise<Streamed<Answer<'Transcript'>>> {
    return this.queries.execute(new GetTranscript(input));
  }

  @Route('GET', 'entries/:id', { summary: 'One entry', needs: READ_BRANCH, answer: 'Entry' })
  getEntry(@Input() input: GetEntry['input']): Promise<Answer<'Entry'>> {
    return this.queries.execute(new GetEntry(input));
  }

  @Route('GET', 'graph', {
    summary: "The session's tree",
    needs: READ,
    query: GraphQuery,
    answer: 'Graph',
  })
  getGraph(@Input() input: GetGraph['input']): Promise<Streamed<Answer<'Graph'>>> {
    return this.queries.execute(new GetGraph(input));
  }

  @Route('GET', 'diff', {
    summary: 'What two refs have done since they parted',
    needs: READ_BRANCH,
    query: DiffQuery,
    answer: 'Diff',
  })
  getDiff(@Input() input: GetDiff['input']): Promise<Streamed<Answer<'Diff'>>> {
    return this.queries.execute(new GetDiff(input));
  }

  @Route('GET', 'log', {
    summary: "The session's events, oldest first",
    needs: READ_BRANCH,
    query: LogQuery,
    answer: 'EventPage',
  })
  getLog(@Input() input: GetLog['input']): Promise<LogPage<Answer<'Event'>>> {
    return this.queries.execute(new GetLog(input));
  }

  @Route('GET', 'replay', {
    summary: "The session's events, oldest first, each with what it did to its branch",
    needs: READ_BRANCH,
    query: LogQuery,
    answer: 'StepPage',
  })
  getReplay(@Input() input: GetReplay['input']): Promise<LogPage<Step>> {
    return this.queries.execute(new GetReplay(input));
  }

  @Route('GET', 'blame', {
    summary: 'Who wrote each message of a context, and where, through merges and compactions',
    needs: READ_BRANCH,
    query: RefQuery,
    answer: 'Blame',
  })
  getBlame(@Input() input: GetBlame['input']): Promise<Streamed<Answer<'Blame'>>> {
    return this.queries.execute(new GetBlame(input));
  }

  @Route('GET', 'verify', {
    summary: 'Check the hash chain and every body against the store',
    needs: READ,
    answer: 'Verification',
  })
  verify(@Input() input: VerifyLog['input']): Promise<Answer<'Verification'>> {
    return this.queries.execute(new VerifyLog(input));
  }
}
