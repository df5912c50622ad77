import { Module } from '@nestjs/common';
import {
  ApproveEffectHandler,
  CancelEffectHandler,
  ClaimEffectHandler,
  CompleteEffectHandler,
  DenyEffectHandler,
  QueueEffectHandler,
} from './effects.commands.js';
import { EffectsController } from './effects.controller.js';
import { GetEffectHandler, ListEffectsHandler } from './effects.queries.js';

@Module({
  controllers: [EffectsController],
  providers: [
    QueueEffectHandler,
    ApproveEffectHandler,
    DenyEffectHandler,
    ClaimEffectHandler,
    CompleteEffectHandler,
    CancelEffectHandler,
    GetEffectHandler,
    ListEffectsHandler,
  ],
})
export class EffectsModule {}
