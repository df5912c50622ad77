import { Module } from '@nestjs/common';
import { IdleSessions } from '../../sagas/idle-sessions.js';
import { Purger } from './purger.js';
import {
  CloseSessionHandler,
  DeleteSessionHandler,
  PutSessionHandler,
} from './sessions.commands.js';
import { SessionsController } from './sessions.controller.js';
import { GetSessionHandler, ListSessionsHandler } from './sessions.queries.js';

@Module({
  controllers: [SessionsController],
  providers: [
    Purger,
    IdleSessions,
    CloseSessionHandler,
    PutSessionHandler,
    DeleteSessionHandler,
    GetSessionHandler,
    ListSessionsHandler,
  ],
  exports: [Purger],
})
export class SessionsModule {}
