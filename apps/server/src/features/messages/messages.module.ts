import { Module } from '@nestjs/common';
import { AppendMessageHandler } from './append-message.command.js';
import { ChangeStateHandler } from './change-state.command.js';
import { GetContextHandler } from './get-context.query.js';
import { GetMessagesHandler } from './get-messages.query.js';
import { LargeConversions } from './large-conversions.js';
import { MessagesController } from './messages.controller.js';
import { ProviderContexts } from './provider-contexts.js';

@Module({
  controllers: [MessagesController],
  providers: [
    LargeConversions,
    ProviderContexts,
    AppendMessageHandler,
    ChangeStateHandler,
    GetContextHandler,
    GetMessagesHandler,
  ],
  exports: [LargeConversions, ProviderContexts],
})
export class MessagesModule {}
