import { Module } from '@nestjs/common';
import { AppendMessageHandler, ChangeStateHandler } from './messages.commands.js';
import { MessagesController } from './messages.controller.js';
import { GetContextHandler, GetMessagesHandler } from './messages.queries.js';

@Module({
  controllers: [MessagesController],
  providers: [AppendMessageHandler, ChangeStateHandler, GetContextHandler, GetMessagesHandler],
})
export class MessagesModule {}
