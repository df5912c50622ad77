import { Module, type DynamicModule } from '@nestjs/common';
import { APP_FILTER, APP_GUARD } from '@nestjs/core';
import { CqrsModule } from '@nestjs/cqrs';
import { AuditModule } from './features/audit/audit.module.js';
import { BranchesModule } from './features/branches/branches.module.js';
import { CheckpointsModule } from './features/checkpoints/checkpoints.module.js';
import { CompactionsModule } from './features/compactions/compactions.module.js';
import { EffectsModule } from './features/effects/effects.module.js';
import { EngineModule } from './platform/storage/storage.module.js';
import type { Stores } from './platform/storage/stores.js';
import { HistoryModule } from './features/history/history.module.js';
import { ProblemFilter } from './platform/http/problems.js';
import { RequestGuard } from './platform/http/route.js';
import { LiveModule } from './features/live/live.module.js';
import { MergesModule } from './features/merges/merges.module.js';
import { MessagesModule } from './features/messages/messages.module.js';
import { OperationsModule } from './features/operations/operations.module.js';
import { ResumeModule } from './features/resume/resume.module.js';
import { SessionsModule } from './features/sessions/sessions.module.js';
import type { Settings } from './platform/settings/settings.js';
import { TranscriptsModule } from './features/imports/transcripts.module.js';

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
