import { Module } from '@nestjs/common';
import { IdleSessions } from './idle-sessions.js';
import { SummarizerSaga } from './summarizer.saga.js';

@Module({ providers: [SummarizerSaga, IdleSessions] })
export class SagasModule {}
