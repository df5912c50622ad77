import { Module } from '@nestjs/common';
import { GetContextHandler } from '../contexts/context.query.js';
import { AppendMessageHandler, ChangeStateHandler } from './messages.commands.js';
import { MessagesController } from './messages.controller.js';
import { GetMessagesHandler } from './messages.queries.js';

@Module({
  controllers: [MessagesController],
  providers: [AppendMessageHandler, ChangeStateHandler, GetContextHandler, GetMessagesHandler],
})
export class MessagesModule {}
