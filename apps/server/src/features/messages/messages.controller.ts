import { Controller } from '@nestjs/common';
import { AppendDto, ContextQuery, MessagesQuery, StateDto, type Answer } from '#contract';
import type { Streamed } from '#json';
import { READ_BRANCH, WRITE_BRANCH } from '../../platform/access/authorization.js';
import { BusController, type CommandInput } from '../../platform/cqrs/bus.js';
import { Input, Route, SESSION } from '../../platform/http/route.js';
import { Delivery, OwnDelivery } from '../../platform/http/streaming.js';
import { AppendMessage } from './append-message.command.js';
import { ChangeState } from './change-state.command.js';
import { GetContext } from './get-context.query.js';
import { GetMessages } from './get-messages.query.js';

@Controller(SESSION)
export class MessagesController extends BusController {
  @Route('POST', 'messages', {
    summary: 'Append messages to a branch',
    needs: WRITE_BRANCH,
    body: AppendDto,
    answer: 'Appended',
  })
  append(@Input() input: AppendMessage['input']): Promise<Answer<'Appended'>> {
    return this.commands.execute(new AppendMessage(input));
  }

  @Route('GET', 'messages', {
    summary: 'All that is stored on a path, oldest first',
    needs: READ_BRANCH,
    query: MessagesQuery,
    answer: 'Messages',
  })
  getMessages(@Input() input: GetMessages['input']): Promise<Streamed<Answer<'Messages'>>> {
    return this.queries.execute(new GetMessages(input));
  }

  @Route('GET', 'context', {
    summary: 'What a model is sent for a ref',
    needs: READ_BRANCH,
    query: ContextQuery,
    answer: 'Context',
  })
  getContext(
    @Input() input: GetContext['input'],
    @OwnDelivery() delivery: Delivery,
  ): Promise<Streamed<Answer<'Context'>>> {
    return this.queries.execute(new GetContext(input, delivery));
  }

  @Route('PATCH', 'state', {
    summary: "Change a branch's state by a JSON merge patch",
    needs: WRITE_BRANCH,
    body: StateDto,
    answer: 'StateWritten',
  })
  patchState(@Input() input: CommandInput<StateDto>): Promise<Answer<'StateWritten'>> {
    const request = { ...input.request, mode: 'patch' } as const;
    return this.commands.execute(new ChangeState({ ...input, request }));
  }

  @Route('PUT', 'state', {
    summary: "Replace a branch's state",
    needs: WRITE_BRANCH,
    body: StateDto,
    answer: 'StateWritten',
  })
  putState(@Input() input: CommandInput<StateDto>): Promise<Answer<'StateWritten'>> {
    const request = { ...input.request, mode: 'replace' } as const;
    return this.commands.execute(new ChangeState({ ...input, request }));
  }
}
