import { Body, Controller, Param, Query, Req } from '@nestjs/common';
import type { FastifyRequest } from 'fastify';
import type { Answer } from '#contract';
import type { Caller } from '#domain';
import type { SessionReach } from '#session-store';
import { hasScope, READ_BRANCH, WRITE_BRANCH } from '../../platform/access/authorization.js';
import { Reached } from '../../platform/access/reach.js';
import { BusController } from '../../platform/cqrs/bus.js';
import { WhoAsks } from '../../platform/http/caller.js';
import { textSent } from '../../platform/http/request-reader.js';
import { Route, SESSION } from '../../platform/http/route.js';
import { GetContext } from '../contexts/context.query.js';
import { AppendMessage, ChangeState } from './messages.commands.js';
import { AppendDto, ContextQuery, MessagesQuery, StateDto } from './messages.dto.js';
import { GetMessages } from './messages.queries.js';
import { newState } from './new-messages.js';

@Controller(SESSION)
export class MessagesController extends BusController {
  @Route('POST', 'messages', {
    summary: 'Append messages to a branch',
    needs: WRITE_BRANCH,
    body: AppendDto,
    answer: 'Appended',
  })
  append(
    @Param('key') key: string,
    @WhoAsks() caller: Caller,
    @Body() body: AppendDto,
  ): Promise<Answer<'Appended'>> {
    return this.commands.execute(new AppendMessage(key, caller, body));
  }

  @Route('GET', 'messages', {
    summary: 'All that is stored on a path, oldest first',
    needs: READ_BRANCH,
    query: MessagesQuery,
    answer: 'Messages',
  })
  getMessages(
    @Reached() reach: SessionReach,
    @Query() query: MessagesQuery,
  ): Promise<Answer<'Messages'>> {
    return this.queries.execute(new GetMessages(reach, query));
  }

  @Route('GET', 'context', {
    summary: 'What a model is sent for a ref',
    needs: READ_BRANCH,
    query: ContextQuery,
    answer: 'Context',
  })
  getContext(
    @Reached() reach: SessionReach,
    @Query() query: ContextQuery,
  ): Promise<Answer<'Context'>> {
    return this.queries.execute(new GetContext(reach, query));
  }

  @Route('PATCH', 'state', {
    summary: "Change a branch's state by a JSON merge patch",
    needs: WRITE_BRANCH,
    body: StateDto,
    answer: 'StateWritten',
  })
  async patchState(
    @Param('key') key: string,
    @WhoAsks() caller: Caller,
    @Body() body: StateDto,
    @Req() request: FastifyRequest,
  ): Promise<Answer<'StateWritten'>> {
    const state = newState('patch', textSent(body, 'state'));
    const answer = await this.commands.execute(
      new ChangeState(key, caller, { target: body, state }),
    );
    return hasScope(request, 'read') ? answer : { ...answer, state: null };
  }

  @Route('PUT', 'state', {
    summary: "Replace a branch's state",
    needs: WRITE_BRANCH,
    body: StateDto,
    answer: 'StateWritten',
  })
  putState(
    @Param('key') key: string,
    @WhoAsks() caller: Caller,
    @Body() body: StateDto,
  ): Promise<Answer<'StateWritten'>> {
    const state = newState('replace', textSent(body, 'state'));
    return this.commands.execute(new ChangeState(key, caller, { target: body, state }));
  }
}
