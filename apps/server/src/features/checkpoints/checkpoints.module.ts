import { Module } from '@nestjs/common';
import { AllCheckpointsController } from './all-checkpoints.controller.js';
import { ListAllCheckpointsHandler } from './all-checkpoints.query.js';
import { DeleteCheckpointHandler, SaveCheckpointHandler } from './checkpoints.commands.js';
import { CheckpointsController } from './checkpoints.controller.js';
import { GetCheckpointHandler, ListCheckpointsHandler } from './checkpoints.queries.js';

@Module({
  controllers: [CheckpointsController, AllCheckpointsController],
  providers: [
    SaveCheckpointHandler,
    DeleteCheckpointHandler,
    GetCheckpointHandler,
    ListCheckpointsHandler,
    ListAllCheckpointsHandler,
  ],
})
export class CheckpointsModule {}
