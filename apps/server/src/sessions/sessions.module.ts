import { Module } from '@nestjs/common';
import { Purger } from './purger.js';
import { DeleteSessionHandler, PutSessionHandler } from './sessions.commands.js';
import { SessionsController } from './sessions.controller.js';
import { GetSessionHandler, ListSessionsHandler } from './sessions.queries.js';

@Module({
  controllers: [SessionsController],
  providers: [
    Purger,
    PutSessionHandler,
    DeleteSessionHandler,
    GetSessionHandler,
    ListSessionsHandler,
  ],
})
export class SessionsModule {}
