import { Module } from '@nestjs/common';
import { ListAllCheckpointsHandler } from './all-checkpoints.query.js';
import { DeleteCheckpointHandler, SaveCheckpointHandler } from './checkpoints.commands.js';
import { CheckpointsController } from './checkpoints.controller.js';
import { GetCheckpointHandler, ListCheckpointsHandler } from './checkpoints.queries.js';

@Module({
  controllers: [CheckpointsController],
  providers: [
    ListAllCheckpointsHandler,
    SaveCheckpointHandler,
    DeleteCheckpointHandler,
    GetCheckpointHandler,
    ListCheckpointsHandler,
  ],
})
export class CheckpointsModule {}
