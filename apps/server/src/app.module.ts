import { Module, type DynamicModule } from '@nestjs/common';
import { APP_FILTER, APP_GUARD } from '@nestjs/core';
import { CqrsModule } from '@nestjs/cqrs';
import { AuditModule } from './audit/audit.module.js';
import { BranchesModule } from './branches/branches.module.js';
import { CheckpointsModule } from './checkpoints/checkpoints.module.js';
import { CompactionsModule } from './compactions/compactions.module.js';
import { EffectsModule } from './effects/effects.module.js';
import { EngineModule } from './engine/engine.module.js';
import type { Stores } from './engine/stores.js';
import { HistoryModule } from './history/history.module.js';
import { ProblemFilter } from './http/problems.js';
import { RequestGuard } from './http/route.js';
import { LiveModule } from './live/live.module.js';
import { MergesModule } from './merges/merges.module.js';
import { MessagesModule } from './messages/messages.module.js';
import { OperationsModule } from './operations/operations.module.js';
import { ResumeModule } from './resume/resume.module.js';
import { SessionsModule } from './sessions/sessions.module.js';
import type { Settings } from './settings/settings.js';
import { TranscriptsModule } from './transcripts/transcripts.module.js';

@Module({
  imports: [
    CqrsModule.forRoot(),
    SessionsModule,
    MessagesModule,
    BranchesModule,
    CheckpointsModule,
    MergesModule,
    CompactionsModule,
    EffectsModule,
    ResumeModule,
    HistoryModule,
    TranscriptsModule,
    AuditModule,
    LiveModule,
    OperationsModule,
  ],
  providers: [
    { provide: APP_FILTER, useClass: ProblemFilter },
    { provide: APP_GUARD, useClass: RequestGuard },
  ],
})
export class AppModule {
  static on(settings: Settings, stores: Stores): DynamicModule {
    return { module: AppModule, imports: [EngineModule.on(settings, stores)] };
  }
}
