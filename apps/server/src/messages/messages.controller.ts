import { Body, Controller, Param, Query } from '@nestjs/common';
import type { Answer } from '#api';
import type { Caller } from '#domain';
import { BusController } from '../engine/bus.js';
import { WhoAsks } from '../http/caller.js';
import { textSent } from '../http/request-reader.js';
import { Route, SESSION } from '../http/route.js';
import { GetContext } from './context.query.js';
import { AppendMessage, ChangeState } from './messages.commands.js';
import { AppendDto, ContextQuery, MessagesQuery, StateDto } from './messages.dto.js';
import { GetMessages } from './messages.queries.js';
import { newState } from './new-messages.js';

@Controller(SESSION)
export class MessagesController extends BusController {
  @Route('POST', 'messages', {
    summary: 'Append messages to a branch',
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
    query: MessagesQuery,
    answer: 'Messages',
  })
  getMessages(
    @Param('key') key: string,
    @Query() query: MessagesQuery,
  ): Promise<Answer<'Messages'>> {
    return this.queries.execute(new GetMessages(key, query));
  }

  @Route('GET', 'context', {
    summary: 'What a model is sent for a ref',
    query: ContextQuery,
    answer: 'Context',
  })
  getContext(@Param('key') key: string, @Query() query: ContextQuery): Promise<Answer<'Context'>> {
    return this.queries.execute(new GetContext(key, query));
  }

  @Route('PATCH', 'state', {
    summary: "Change a branch's state by a JSON merge patch",
    body: StateDto,
    answer: 'StateWritten',
  })
  patchState(
    @Param('key') key: string,
    @WhoAsks() caller: Caller,
    @Body() body: StateDto,
  ): Promise<Answer<'StateWritten'>> {
    const state = newState('patch', textSent(body, 'state'));
    return this.commands.execute(new ChangeState(key, caller, { target: body, state }));
  }

  @Route('PUT', 'state', {
    summary: "Replace a branch's state",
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
