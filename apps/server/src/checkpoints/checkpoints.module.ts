import { Module } from '@nestjs/common';
import { DeleteCheckpointHandler, SaveCheckpointHandler } from './checkpoints.commands.js';
import { CheckpointsController } from './checkpoints.controller.js';
import { GetCheckpointHandler, ListCheckpointsHandler } from './checkpoints.queries.js';

@Module({
  controllers: [CheckpointsController],
  providers: [
    SaveCheckpointHandler,
    DeleteCheckpointHandler,
    GetCheckpointHandler,
    ListCheckpointsHandler,
  ],
})
export class CheckpointsModule {}
