import { Body, Controller, Param, Query } from '@nestjs/common';
import type { Answer } from '#api';
import type { Caller } from '#domain';
import { BusController } from '../engine/bus.js';
import { WhoAsks } from '../http/caller.js';
import { Route } from '../http/route.js';
import { CloseSession, DeleteSession, PutSession } from './sessions.commands.js';
import { ListSessionsQuery, PutSessionDto } from './sessions.dto.js';
import { GetSession, ListSessions } from './sessions.queries.js';

@Controller('v1/sessions')
export class SessionsController extends BusController {
  @Route('GET', '', {
    summary: 'List sessions, by key',
    query: ListSessionsQuery,
    answer: 'SessionPage',
  })
  listSessions(@Query() query: ListSessionsQuery): Promise<Answer<'SessionPage'>> {
    return this.queries.execute(new ListSessions(query));
  }

  @Route('PUT', ':key', {
    summary: 'Create or update a session',
    body: PutSessionDto,
    answer: 'Session',
  })
  putSession(
    @Param('key') key: string,
    @WhoAsks() caller: Caller,
    @Body() body: PutSessionDto,
  ): Promise<Answer<'Session'>> {
    return this.commands.execute(new PutSession(key, caller, body));
  }

  @Route('GET', ':key', {
    summary: 'A session, and where its active branch stands',
    answer: 'Session',
  })
  getSession(@Param('key') key: string): Promise<Answer<'Session'>> {
    return this.queries.execute(new GetSession(key));
  }

  @Route('POST', ':key/close', {
    summary: 'Autosave, and ask for a digest. A write reopens it',
    answer: 'Closed',
  })
  closeSession(@Param('key') key: string, @WhoAsks() caller: Caller): Promise<Answer<'Closed'>> {
    return this.commands.execute(new CloseSession(key, caller));
  }

  @Route('DELETE', ':key', { summary: 'Delete a session and all that it holds', answer: 'Written' })
  deleteSession(@Param('key') key: string, @WhoAsks() caller: Caller): Promise<Answer<'Written'>> {
    return this.commands.execute(new DeleteSession(key, caller));
  }
}
