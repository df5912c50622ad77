import { Body, Controller, Param, Query, Req } from '@nestjs/common';
import type { FastifyRequest } from 'fastify';
import type { Answer } from '#contract';
import type { Caller } from '#domain';
import type { SessionReach } from '#session-store';
import { checkHasScope, LIST, READ_BRANCH, WRITE } from '../../platform/access/authorization.js';
import { Listed, Reached, type ListReach } from '../../platform/access/reach.js';
import { BusController } from '../../platform/cqrs/bus.js';
import { WhoAsks } from '../../platform/http/caller.js';
import { Route } from '../../platform/http/route.js';
import { CloseSession, DeleteSession, PutSession } from './sessions.commands.js';
import { ListSessionsQuery, PutSessionDto } from './sessions.dto.js';
import { GetSession, ListSessions } from './sessions.queries.js';

@Controller('v1/sessions')
export class SessionsController extends BusController {
  @Route('GET', '', {
    summary: 'List sessions, by key',
    needs: LIST,
    query: ListSessionsQuery,
    answer: 'SessionPage',
  })
  listSessions(
    @Listed() reach: ListReach,
    @Query() query: ListSessionsQuery,
  ): Promise<Answer<'SessionPage'>> {
    return this.queries.execute(new ListSessions(reach, query));
  }

  @Route('PUT', ':key', {
    summary: 'Create or update a session',
    needs: { scopes: ['write', 'admin'] },
    body: PutSessionDto,
    answer: 'Session',
  })
  putSession(
    @Param('key') key: string,
    @WhoAsks() caller: Caller,
    @Body() body: PutSessionDto,
    @Req() request: FastifyRequest,
  ): Promise<Answer<'Session'>> {
    const { policy, ...details } = body;
    if (policy) checkHasScope(request, 'admin');
    if (!policy || Object.keys(details).length > 0) checkHasScope(request, 'write');
    return this.commands.execute(new PutSession(key, caller, body));
  }

  @Route('GET', ':key', {
    summary: 'A session, and where its active branch stands',
    needs: READ_BRANCH,
    answer: 'Session',
  })
  getSession(@Reached() reach: SessionReach): Promise<Answer<'Session'>> {
    return this.queries.execute(new GetSession(reach));
  }

  @Route('POST', ':key/close', {
    summary: 'Autosave, and ask for a digest. A write reopens it',
    needs: WRITE,
    answer: 'Closed',
  })
  closeSession(@Param('key') key: string, @WhoAsks() caller: Caller): Promise<Answer<'Closed'>> {
    return this.commands.execute(new CloseSession(key, caller));
  }

  @Route('DELETE', ':key', {
    summary: 'Delete a session and all that it holds',
    needs: { scopes: ['admin'] },
    answer: 'Written',
  })
  deleteSession(@Param('key') key: string, @WhoAsks() caller: Caller): Promise<Answer<'Written'>> {
    return this.commands.execute(new DeleteSession(key, caller));
  }
}
